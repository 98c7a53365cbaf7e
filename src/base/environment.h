#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ais {

using Environment = std::map<std::string, std::string, std::less<>>;

/// Empty if it is not set.
inline std::string variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

}  // namespace ais
