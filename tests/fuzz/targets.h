#pragma once

#include <span>

#include "base/text.h"

namespace ais::testing {

/// A parser, fed with any bytes. It throws std::logic_error if a property of its result does not hold.
struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view input);
  Strings (*seeds)();
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace ais::testing
