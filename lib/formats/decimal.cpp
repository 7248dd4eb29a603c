#include "formats/decimal.h"

#include <string>

#include "support/text.h"

namespace opgate::formats {
namespace {

/// The digits of "1,234,567" where every group after the first has three.
std::optional<std::string> without_grouping(std::string whole, char group_mark) {
  for (const std::string_view mark : {" ", "'", "_", "\u00a0", "\u202f", "\u2009", "\u2019"}) {
    whole = replace_all(std::move(whole), mark, std::string(1, group_mark));
  }
  const std::vector<std::string> groups = split(whole, group_mark);
  if (groups.size() <= 1) return whole;
  const std::size_t sign = whole.starts_with('-') || whole.starts_with('+') ? 1 : 0;
  if (groups[0].size() <= sign || groups[0].size() > sign + 3 || groups[0][sign] == '0') return std::nullopt;
  for (std::size_t i = 1; i < groups.size(); ++i) {
    if (groups[i].size() != 3 || groups[i].find_first_not_of("0123456789") != std::string::npos)
      return std::nullopt;
  }
  return join(groups, "");
}

}  // namespace

std::optional<double> parse_decimal(std::string_view text, char mark) {
  text = trim(text);
  if (mark == '.') {
    if (const std::optional<double> plain = parse_number(text)) return plain;
  }
  const std::size_t point = text.find(mark);
  std::optional<std::string> number =
      without_grouping(std::string(text.substr(0, point)), mark == '.' ? ',' : '.');
  if (!number) return std::nullopt;
  if (point != std::string_view::npos) number->append(".").append(text.substr(point + 1));
  return parse_number(*number);
}

bool reads_two_ways(std::string_view text) {
  text = trim(text);
  // Only a mark before the last three digits can group them.
  if (text.size() < 5 || (text[text.size() - 4] != '.' && text[text.size() - 4] != ',')) return false;
  return parse_decimal(text, '.') && parse_decimal(text, ',');
}

std::optional<char> proven_mark(std::string_view text) {
  const bool point = parse_decimal(text, '.').has_value();
  if (point == parse_decimal(text, ',').has_value()) return std::nullopt;
  return point ? '.' : ',';
}

}  // namespace opgate::formats
