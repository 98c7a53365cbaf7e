#pragma once

#include "base/text.h"
#include "base/units.h"

namespace ais {

constexpr std::uint64_t kMaxWheelBytes = 64 * kGiB;
constexpr std::uint64_t kMaxWheelMembers = 500'000;

constexpr std::string_view kSitePackages = "lib/python3/site-packages";

struct UnpackedWheel {
  std::string path;
  std::string prefix;
  Strings files;  ///< relative to the prefix
};

/// Unpacks the ELF files and libraries of a wheel below `prefix`, laid out as pip would. Throws Refusal.
UnpackedWheel unpack_native_code(const std::string& wheel, const std::string& prefix);

/// Whether two wheels are builds of one package, or hold the same file. A good one must not cover for a bad one.
bool exclude_each_other(const UnpackedWheel& one, const UnpackedWheel& other);

/// Lets each wheel reach those that can be installed with it.
void link_as_installed(const std::vector<UnpackedWheel>& wheels);

}  // namespace ais
