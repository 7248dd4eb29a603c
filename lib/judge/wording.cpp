#include "judge/wording.h"

#include <fmt/format.h>

#include <cmath>

#include "support/text.h"

namespace opgate::judge {

std::string figure(double value) {
  const double size = std::abs(value);
  if (!std::isfinite(value) || size == 0) return fmt::format("{}", value);
  const std::string rounded = fmt::format("{:.2e}", value);
  if (size >= 0.01 && size < 1e6) return fmt::format("{:g}", parse_number(rounded).value_or(value));
  const std::size_t e = rounded.find('e');
  return fmt::format("{}e{}", parse_number(rounded.substr(0, e)).value_or(0),
                     parse_integer(rounded.substr(e + 1)).value_or(0));
}

std::string multiple(double ratio) {
  return figure(ratio) + " times";
}

std::string percent(double share) {
  const double rounded = std::round(share * 1e4) / 100;
  return figure(rounded == 0 ? 0 : rounded) + "%";
}

std::string signed_percent(double share) {
  return (share > 0 ? "+" : "") + percent(share);
}

std::string duration(double nanoseconds) {
  if (nanoseconds < 1e3) return fmt::format("{:.4g} ns", nanoseconds);
  if (nanoseconds < 1e6) return fmt::format("{:.4g} µs", nanoseconds / 1e3);
  if (nanoseconds < 1e9) return fmt::format("{:.4g} ms", nanoseconds / 1e6);
  return fmt::format("{:.4g} s", nanoseconds / 1e9);
}

std::string mebibytes(double bytes) {
  return figure(bytes / (1 << 20)) + " MiB";
}

std::string as_sentence(std::string_view text) {
  std::string sentence(trim(text));
  if (!sentence.empty() && sentence.find_last_of(".!?") != sentence.size() - 1) sentence += '.';
  return sentence;
}

std::string with_cause(std::string_view statement, std::string_view cause) {
  return as_sentence(trim(cause).empty() ? std::string(statement)
                                         : fmt::format("{}: {}", statement, trim(cause)));
}

void append_sentence(std::string& text, std::string_view sentence) {
  if (!text.empty() && !sentence.empty()) text += ' ';
  text += sentence;
}

}  // namespace opgate::judge
