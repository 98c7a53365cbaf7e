#pragma once

#include "facts/facts.h"

namespace ais {

constexpr const char* kInstallRocm = "# Install ROCm 7.2 or later: https://rocm.docs.amd.com/projects/install-on-linux";

/// The inactive runtime to recommend: one with AIS, then one outside a Python environment, then the newest. Or null.
const Runtime* best_alternative(const Software& software);
/// The same, if it has AIS.
const Runtime* alternative_with_ais(const Software& software);

/// The command that gives a runtime the name that programs ask for.
std::string link_soname(const Runtime& runtime);
/// The commands that make a runtime the active one.
Strings switch_to(const Runtime& runtime, const Software& software, const Facts& facts);
/// The line of evidence that names the active runtime.
std::string active_line(const Software& software);

}  // namespace ais
