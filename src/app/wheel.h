#pragma once

#include "base/text.h"
#include "base/units.h"

namespace ais {

constexpr std::uint64_t kMaxWheelBytes = 64 * kGiB;
constexpr std::uint64_t kMaxWheelMembers = 500'000;

/// Unpacks the ELF files and libraries of a wheel into `folder`, laid out as pip would. Throws Refusal.
void unpack_native_code(const std::string& wheel, const std::string& folder);

struct UnpackedWheel {
  std::string path;
  std::string folder;
};

/// Lets each wheel reach the others as if they were installed together. Builds of one package stay apart, so that a
/// good one cannot cover for a bad one.
void link_as_installed(const std::vector<UnpackedWheel>& wheels);

}  // namespace ais
