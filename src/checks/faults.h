#pragma once

#include "checks/result.h"
#include "facts/loading.h"

namespace ais {

/// The cause and the cure of each fault, for app.loads and for a HIP or hipFile that does not load.
Findings explain_faults(const std::vector<Fault>& faults, const Facts& facts);

/// All of the faults are about one library.
Result missing_library(const std::vector<const Fault*>& faults, const Facts& facts);
Result missing_version(const Fault& fault, const Facts& facts);
Result undefined_symbol(const Fault& fault, const Facts& facts);

}  // namespace ais
