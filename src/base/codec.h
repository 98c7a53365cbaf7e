#pragma once

#include <map>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/json.h"
#include "base/record.h"

// Converts AIS_RECORD structs, and containers of them, to and from JSON.
namespace ais {

/// A record lacks one of its keys.
struct MissingKey : JsonError {
  using JsonError::JsonError;
};

/// Facts that a document may lack, wholly or in part. It then reads as empty, which means "not observed".
template <class Value>
struct Section : std::optional<Value> {
  using std::optional<Value>::operator=;
};

template <class Type, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class Value>
void encode(JsonWriter out, const Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    out.set_bool(value);
  } else if constexpr (std::is_enum_v<Value>) {
    out.set_string(name_of(value));
  } else if constexpr (std::is_floating_point_v<Value>) {
    out.set_real(value);
  } else if constexpr (std::is_signed_v<Value>) {
    out.set_signed(value);
  } else if constexpr (std::is_unsigned_v<Value>) {
    out.set_unsigned(value);
  } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
    out.set_string(value);
  } else if constexpr (kIsA<Value, std::optional> || kIsA<Value, Section>) {
    if (value) encode(out, *value);
  } else if constexpr (kIsA<Value, std::vector>) {
    out.set_array();
    for (const auto& element : value) encode(out.add_element(), element);
  } else if constexpr (kIsA<Value, std::map>) {
    out.set_object(value.size());
    for (const auto& [key, member] : value) encode(out.add_member(key), member);
  } else {
    value.visit_fields([&](std::string_view names, const auto&... fields) {
      out.set_object(sizeof...(fields));
      (encode(out.add_member(take_name(names)), fields), ...);
    });
  }
}

template <class Value>
void decode(JsonReader in, Value& value);

template <class Value>
void decode_member(JsonReader object, std::string_view key, Value& value) {
  const auto member = object.member(key);
  if constexpr (kIsA<Value, Section>) {
    try {
      if (member) decode(*member, value);
    } catch (const MissingKey&) {
      value.reset();
    }
  } else {
    if (!member) throw MissingKey(std::string("no key named ").append(key));
    decode(*member, value);
  }
}

template <class Enum>
Enum enum_named(std::string_view name) {
  auto names = value_names(Enum{});
  for (int index = 0; !names.empty(); ++index) {
    if (take_name(names) == name) return static_cast<Enum>(index);
  }
  throw JsonError(std::string("expected one of ").append(value_names(Enum{})));
}

template <class Value>
void decode(JsonReader in, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    value = in.as_bool();
  } else if constexpr (std::is_enum_v<Value>) {
    value = enum_named<Value>(in.as_string());
  } else if constexpr (std::is_floating_point_v<Value>) {
    value = in.as_real();
  } else if constexpr (std::is_integral_v<Value>) {
    const auto store = [&](auto number) {
      if (!std::in_range<Value>(number)) throw JsonError("a number is out of range");
      value = static_cast<Value>(number);
    };
    std::is_signed_v<Value> ? store(in.as_signed()) : store(in.as_unsigned());
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = in.as_string();
  } else if constexpr (kIsA<Value, std::optional> || kIsA<Value, Section>) {
    if (!in.is_null()) decode(in, value.emplace());
  } else if constexpr (kIsA<Value, std::vector>) {
    for (const auto element : in.elements()) decode(element, value.emplace_back());
  } else if constexpr (kIsA<Value, std::map>) {
    for (const auto& [key, member] : in.members()) decode(member, value[key]);
  } else {
    value.visit_fields(
        [&](std::string_view names, auto&... fields) { (decode_member(in, take_name(names), fields), ...); });
  }
}

template <class Value>
std::string to_json(const Value& value, JsonStyle style = JsonStyle::message) {
  return write_json(style, [&](JsonWriter out) { encode(out, value); });
}

template <class Value>
Value from_json(std::string_view text) {
  Value value{};
  read_json(text, JsonStyle::message, [&](JsonReader in) { decode(in, value); });
  return value;
}

}  // namespace ais
