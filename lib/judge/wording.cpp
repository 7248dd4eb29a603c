#include "judge/wording.h"

#include <fmt/format.h>

#include <cmath>

#include "support/text.h"

namespace opgate::judge {

std::string figure(double value) {
  const std::string text = fmt::format("{:.3g}", value);
  const double size = std::abs(value);
  if (size >= 999 && size < 1e6) return fmt::format("{:.0f}", parse_number(text).value_or(value));
  const std::string tidied = size > 0 && size < 0.01 ? fmt::format("{:.2e}", value) : text;
  return replace_all(replace_all(replace_all(replace_all(tidied, "e-0", "e-"), "e+0", "e"), "e+", "e"),
                     ".00e", "e");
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
