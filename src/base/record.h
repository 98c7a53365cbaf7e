#pragma once

#include <cstdint>
#include <string_view>

/// Lists a struct's members for the JSON codec. Their names are the stored keys: renaming one changes a format.
#define AIS_RECORD(...)                        \
  template <class Visitor>                     \
  void visit_fields(Visitor&& visitor) {       \
    visitor(#__VA_ARGS__, __VA_ARGS__);        \
  }                                            \
  template <class Visitor>                     \
  void visit_fields(Visitor&& visitor) const { \
    visitor(#__VA_ARGS__, __VA_ARGS__);        \
  }

/// Declares an enum that is stored and printed by the names of its values.
#define AIS_ENUM(Name, ...)                       \
  enum class Name : std::uint8_t { __VA_ARGS__ }; \
  constexpr std::string_view value_names(Name) { return #__VA_ARGS__; }

namespace ais {

/// Removes and returns the first name of a list such as "a, b, c".
constexpr std::string_view take_name(std::string_view& names) {
  const auto comma = names.find(',');
  const auto name = names.substr(0, comma);
  names.remove_prefix(comma == std::string_view::npos ? names.size() : comma + 2);
  return name;
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  auto names = value_names(value);
  for (int skipped = 0; skipped < static_cast<int>(value); ++skipped) take_name(names);
  return take_name(names);
}

}  // namespace ais
