#pragma once

#include <string>
#include <string_view>

namespace ais {

/// The name as it stands in source code; unchanged if it is not mangled.
std::string demangled(std::string_view symbol);

/// What stays the same when a function changes its linkage, signature, ABI tag or Abseil release.
std::string bare_name(std::string_view symbol);

}  // namespace ais
