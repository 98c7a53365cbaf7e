#pragma once

#include "facts/host.h"

namespace ais {

Host observe_host(const Environment& environment);

}  // namespace ais
