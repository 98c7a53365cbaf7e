#pragma once

#include "checks/result.h"
#include "facts/loading.h"

namespace ais {

/// The cause and the cure of each fault, for app.loads and for a HIP or hipFile that does not load.
Findings explain_faults(const std::vector<Fault>& faults, const Facts& facts);

}  // namespace ais
