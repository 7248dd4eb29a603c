#include "support/quantities.h"

#include <fmt/format.h>

#include "support/text.h"

namespace opgate {

std::optional<double> parse_seconds(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"ms", 1e-3}, {"min", 60}, {"s", 1}, {"m", 60}, {"h", 3600}};
  text = trim(text);
  for (const auto& [unit, seconds] : units) {
    if (!text.ends_with(unit)) continue;
    const std::optional<double> count = parse_number(text.substr(0, text.size() - unit.size()));
    return count ? std::optional(*count * seconds) : std::nullopt;
  }
  return parse_number(text);
}

std::optional<std::string> doubt_about_threshold(std::string_view text) {
  const std::optional<double> number = parse_number(replace_all(std::string(text), ",", "."));
  if (!number || *number < 1) return std::nullopt;
  return fmt::format(R"({} is ambiguous. Write "{:g}%" or "{:g}%".)", trim(text), *number, *number * 100);
}

}  // namespace opgate
