// The words for an enum's values. An enum takes part by a function beside it,
// `constexpr std::array<std::string_view, N> names_of(TheEnum)`, that lists them in order.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opgate {

template <class Enum>
concept NamedEnum = requires { names_of(Enum{}); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(Enum{})[static_cast<std::size_t>(value)];
}

template <NamedEnum Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  constexpr auto names = names_of(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <NamedEnum Enum>
std::vector<std::string> all_names() {
  constexpr auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

}  // namespace opgate
