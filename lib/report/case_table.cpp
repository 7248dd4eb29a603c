#include "report/case_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/figures.h"
#include "report/wording.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/escape.h"
#include "text/units.h"

namespace opgate::report {
namespace {

Cell result_cell(const Digest& digest, const CaseVerdict& judged) {
  const Findings& findings = digest.findings_of(judged.id);
  for (const Finding* finding : findings) {
    const bool of_call = finding->kind == FindingKind::slower && finding->metric == Metric::call_ns;
    if (finding->blocks())
      return {of_call ? "slower to call" : name_of(finding->kind),
              finding->fails() ? Tone::bad : Tone::warning};
  }
  if (judged.head && judged.head->status == CaseStatus::skipped) return {"skipped", Tone::warning};
  if (judged.outcome != Outcome::pass) return {name_of(judged.outcome), Tone::warning};
  if (findings.empty() && digest.is_slightly_slower(judged))
    return {name_of(FindingKind::slightly_slower), Tone::warning};
  if (findings.empty()) return {"ok", Tone::good};
  const Finding& first = *findings.front();
  if (!is_notice(first.kind) && !first.notice)
    return {first.accepted ? "accepted" : "already failing", Tone::warning};
  const bool better = first.kind == FindingKind::faster || first.kind == FindingKind::more_accurate;
  return {name_of(first.kind), better ? Tone::good : Tone::warning};
}

/// Padded, so that the times line up whatever the length of their intervals.
std::string time_cell(const std::optional<Estimate>& time) {
  constexpr std::size_t interval_width = 6;  // " ±0.4%"
  if (!time) return {};
  const std::string text = format_time(*time);
  const std::size_t interval = display_width(text) - display_width(format_time(time->value));
  return text + std::string(interval > 0 && interval < interval_width ? interval_width - interval : 0, ' ');
}

Cell peak_cell(const Digest& digest, const CaseResult& head) {
  const auto share = share_of_peak(head, digest.verdict.head.environment.device);
  const std::string text = share ? format_percent(*share, 0) : "";
  for (const Finding* finding : digest.findings_of(head.id)) {
    if (finding->kind == FindingKind::above_peak) return {share ? "broken " + text : "broken", Tone::bad};
  }
  return text;
}

Cell change_cell(const SpeedJudgement& speed) {
  constexpr std::array tones = {Tone::normal, Tone::bad, Tone::good, Tone::warning};
  const std::optional<Estimate> ratio = ratio_of(speed);
  return {ratio ? format_change(*ratio) : "", tones.at(static_cast<std::size_t>(speed.verdict))};
}

Cell call_cell(const CaseVerdict& judged) {
  if (!judged.head->call_ns) return {};
  const std::string time = format_time(judged.head->call_ns->value);
  if (!judged.call_time || !judged.call_time->ratio) return time;
  return {time + " " + format_change(*judged.call_time->ratio), change_cell(*judged.call_time).tone};
}

Cell error_cell(const std::optional<ErrorFigure>& error, std::string (*format)(double)) {
  if (!error) return {};
  const std::string limit = error->limit ? " / " + format(*error->limit) : "";
  return {format(error->value) + limit, error->over() ? Tone::bad : Tone::normal};
}

std::string format_scaled(double scaled) {
  return scaled == 1 ? "1" : scaled < 1 ? fmt::format("{:.2f}", scaled) : format_figure(scaled);
}

/// The kernel that ran or, for a case that did not run to its end, the reason.
Cell kernel_cell(const CaseResult& head) {
  if (head.status != CaseStatus::ok)
    return {clip(head.message.substr(0, head.message.find('\n')), 200), Tone::warning};
  const std::string more = head.kernels.size() > 1 ? fmt::format(" +{}", head.kernels.size() - 1) : "";
  return {clip(short_kernel(head.main_kernel()), 64) + more, Tone::faint};
}

std::string bare(const std::optional<double>& value, double unit = 1) {
  return value ? fmt::format("{:.9g}", *value / unit) : "";
}

std::string kinds_of(const Findings& findings) {
  std::vector<std::string> kinds;
  for (const Finding* finding : findings) {
    kinds.push_back(fmt::format("{}{}", name_of(finding->kind), finding->accepted ? "(accepted)" : ""));
  }
  return join(kinds, " ");
}

std::optional<double> time_of(const std::optional<CaseResult>& side) {
  return side && side->time_ns ? std::optional(side->time_ns->value) : std::nullopt;
}

void add_measurements(std::vector<Cell>& row, const CaseVerdict& judged, const Device& device,
                      const LibraryTimes& libraries) {
  const CaseResult& head = *judged.head;
  const Rules& rules = head_rules(judged);
  const auto speed_up = libraries.speed_up(head);
  row.insert(row.end(),
             {head.time_ns ? bare(head.time_ns->low) : "", head.time_ns ? bare(head.time_ns->high) : "",
              bare(flops_per_s(head), 1e12), bare(bytes_per_s(head), 1e9), bare(share_of_peak(head, device)),
              speed_up ? bare(speed_up->factor) : ""});
  for (const std::optional<ErrorFigure>& error : {rel_l2_of(head, rules), scaled_of(head, rules)}) {
    row.insert(row.end(), {error ? bare(error->value) : "", error ? bare(error->limit) : ""});
  }
  const auto base_error = judged.base ? rel_l2_of(*judged.base, judged.base->rules) : std::nullopt;
  row.insert(row.end(), {head.peak_memory ? std::to_string(*head.peak_memory) : "", head.main_kernel(),
                         head.call_ns ? bare(head.call_ns->value) : "",
                         judged.call_time ? bare(judged.call_time->ratio) : "",
                         base_error ? bare(base_error->value) : ""});
}

}  // namespace

Table case_table(const Digest& digest, const Cases& cases) {
  const bool has_reasons = std::ranges::any_of(
      cases, [](const CaseVerdict* one) { return one->head && one->head->status != CaseStatus::ok; });
  Table table({{"case", Column::name},
               {"result"},
               {"time", Column::figure},
               {"change", Column::figure},
               {"call time", Column::figure, 6},
               {"rate", Column::figure, 4},
               {"of peak", Column::figure, 2},
               {"speed-up", Column::text, 1},
               {"base error", Column::figure, 5},
               {"error / limit", Column::figure},
               {"scaled", Column::figure, 3},
               {has_reasons ? "kernel or reason" : "kernel", Column::name}});
  const LibraryTimes libraries(digest.verdict);
  for (const CaseVerdict* one : cases) {
    const CaseVerdict& judged = *one;
    if (!judged.head) {
      table.add({judged.id, result_cell(digest, judged)});
      continue;
    }
    const CaseResult& head = *judged.head;
    const Rules& rules = head_rules(judged);
    const auto speed_up = libraries.speed_up(head);
    const auto base_error = judged.base ? rel_l2_of(*judged.base, judged.base->rules) : std::nullopt;
    table.add({judged.id, result_cell(digest, judged), time_cell(head.time_ns), change_cell(judged.speed),
               call_cell(judged), format_rate(head), peak_cell(digest, head),
               speed_up ? fmt::format("{:.2f}× {}", speed_up->factor, speed_up->over) : "",
               base_error ? format_error(base_error->value) : "",
               error_cell(rel_l2_of(head, rules), format_error),
               error_cell(scaled_of(head, rules), format_scaled), kernel_cell(head)});
  }
  return table;
}

Table figure_table(const Digest& digest) {
  Table table({{"case"},         {"outcome"},
               {"findings"},     {"message"},
               {"status"},       {"speed"},
               {"ratio"},        {"ratio_low"},
               {"ratio_high"},   {"base_time_ns"},
               {"time_ns"},      {"time_low_ns"},
               {"time_high_ns"}, {"tflop_per_s"},
               {"gb_per_s"},     {"share_of_peak"},
               {"speed_up"},     {"rel_l2"},
               {"rel_l2_limit"}, {"scaled"},
               {"scaled_limit"}, {"peak_memory_bytes"},
               {"kernel"},       {"call_ns"},
               {"call_ratio"},   {"base_rel_l2"}});
  const LibraryTimes libraries(digest.verdict);
  for (const CaseVerdict& judged : digest.verdict.cases) {
    const Findings& findings = digest.findings_of(judged.id);
    std::string message =
        join(transformed(findings, [](const Finding* f) { return describe_with_causes(*f); }), " ");
    if (judged.outcome == Outcome::undecided) message = why_undecided(judged);
    if (message.empty() && judged.head) message = judged.head->message;
    const SpeedJudgement& speed = judged.speed;
    std::vector<Cell> row{judged.id,
                          name_of(judged.outcome),
                          kinds_of(findings),
                          message,
                          judged.head ? name_of(judged.head->status) : "",
                          speed.ratio ? name_of(speed.verdict) : "",
                          bare(speed.ratio),
                          bare(speed.low),
                          bare(speed.high),
                          bare(time_of(judged.base)),
                          bare(time_of(judged.head))};
    if (judged.head) add_measurements(row, judged, digest.verdict.head.environment.device, libraries);
    table.add(std::move(row));
  }
  for (const Finding& finding : digest.verdict.findings) {
    if (digest.find(finding.case_id) != nullptr) continue;
    const std::string reason = finding.accepted ? " Accepted: " + finding.reason : "";
    table.add({case_or_place(finding), finding.fails() ? "fail" : "pass", kinds_of({&finding}),
               describe(finding) + reason});
  }
  return table;
}

Table operator_table(const Verdict& verdict, std::size_t most) {
  std::vector<OperatorSummary> operators = verdict.operators;
  std::ranges::stable_sort(operators, [](const OperatorSummary& a, const OperatorSummary& b) {
    return std::abs(a.ratio.value - 1) > std::abs(b.ratio.value - 1);
  });
  operators.resize(std::min(most, operators.size()));
  Table table(
      {{"operator", Column::name}, {"cases", Column::figure}, {"geometric mean of time", Column::figure}});
  for (const OperatorSummary& summary : operators) {
    table.add({clip(summary.op, 200), std::to_string(summary.cases), format_change(summary.ratio)});
  }
  return table;
}

}  // namespace opgate::report
