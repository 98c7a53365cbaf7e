#pragma once

#include "base/units.h"
#include "facts/storage.h"

namespace ais {

/// Every data volume once, and the volume of each named path. Throws Refusal for a path that cannot be used.
Storage observe_storage(const Strings& paths, Seconds timeout);

}  // namespace ais
