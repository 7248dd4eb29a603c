// The comment's table of cases. A comment is about 800 pixels wide, so a cell has a second line where the
// terminal has another column.
#include <fmt/format.h>

#include <algorithm>

#include "report/comment_parts.h"
#include "report/escape.h"
#include "report/figures.h"
#include "report/units.h"
#include "support/text.h"

namespace opgate::report::comment {
namespace {

/// Figures are opgate's own text and need no escaping, but must not be broken across lines.
std::string two_lines(std::string_view first, std::string_view second) {
  const std::string cell =
      second.empty() ? std::string(first) : fmt::format("{}<br><sub>{}</sub>", first, second);
  return replace_all(cell, " ", "\u00a0");
}

std::string time_and_rate(const std::optional<CaseResult>& side) {
  if (!side) return {};
  if (!side->time_ns) return side->status == CaseStatus::ok ? "" : std::string(name_of(side->status));
  return two_lines(format_time(side->time_ns->value), format_rate(*side));
}

std::string change_and_interval(const SpeedJudgement& speed) {
  if (!speed.ratio) return {};
  const bool moved = speed.verdict == SpeedVerdict::slower || speed.verdict == SpeedVerdict::faster;
  const std::string interval =
      speed.low && speed.high ? format_change(*speed.low) + " to " + format_change(*speed.high) : "";
  return two_lines(fmt::format("{0}{1}{0}", moved ? "**" : "", format_change(*speed.ratio)), interval);
}

std::string error_and_limit(const CaseVerdict& judged) {
  const auto after = judged.head ? rel_l2_of(*judged.head) : std::nullopt;
  if (!after) return {};
  const auto before = judged.base ? rel_l2_of(*judged.base) : std::nullopt;
  std::string error = format_error(after->value);
  const bool moved = before && format_error(before->value) != error;
  if (after->over()) error = "**" + error + "**";
  return two_lines(moved ? format_error(before->value) + " → " + error : error,
                   after->limit ? "limit " + format_error(*after->limit) : "");
}

std::string kernel_lines(const CaseVerdict& judged) {
  const auto shown = [](const std::optional<CaseResult>& side) {
    return side ? short_kernel(side->main_kernel()) : "";
  };
  const std::string before = shown(judged.base);
  const std::string after = shown(judged.head);
  const auto line = [](std::string_view label, const std::string& kernel) {
    return kernel.empty() ? "" : fmt::format("<br><sub>{} {}</sub>", label, markdown_code(clip(kernel, 120)));
  };
  if (before.empty() || after.empty() || before == after) return line("kernel", after);
  return line("was", before) + line("now", after);
}

}  // namespace

std::string comparison_table(const Cases& cases, std::size_t most, bool with_kernels) {
  constexpr std::size_t columns = 5;
  using Row = std::array<std::string, columns>;
  std::vector<Row> rows{{"case", "before", "after", "change", "error"}, {":--", "--:", "--:", "--:", "--:"}};
  std::array<bool, columns> used{};
  for (std::size_t i = 0; i < std::min(most, cases.size()); ++i) {
    const CaseVerdict& judged = *cases[i];
    rows.push_back({name(judged.id) + (with_kernels ? kernel_lines(judged) : ""), time_and_rate(judged.base),
                    time_and_rate(judged.head), change_and_interval(judged.speed), error_and_limit(judged)});
    for (std::size_t j = 0; j < columns; ++j) used[j] = used[j] || !rows.back()[j].empty();
  }
  if (rows.size() == 2) return {};
  if (!used[1]) rows[0][2] = "time";
  std::string out;
  for (const Row& row : rows) {
    for (std::size_t j = 0; j < columns; ++j) out += used[j] ? "| " + row[j] + " " : "";
    out += "|\n";
  }
  return out + "\n";
}

}  // namespace opgate::report::comment
