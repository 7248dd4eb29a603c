// What a reviewer needs beside a looser limit, to tell a harmless one from a cover-up.
#include <fmt/format.h>

#include <algorithm>

#include "audit/case_pair.h"
#include "baseline/compare.h"
#include "support/lists.h"
#include "text/units.h"

namespace opgate::audit {
namespace {

/// One output's error on both sides, beside the limit that the base set for that output.
struct ErrorOnRecord {
  std::string probe;
  std::optional<double> before;
  std::optional<double> after;
  std::optional<double> old_limit;

  [[nodiscard]] double latest() const { return after.value_or(before.value_or(0)); }
  [[nodiscard]] bool fails() const { return old_limit && !(latest() <= *old_limit); }
};

/// A probe has a limit of its own, often a far wider one, so its error is chosen only where no other fails.
std::optional<ErrorOnRecord> most_telling_error(const Figures& figures, const Rules& base_rules,
                                                bool scaled) {
  const auto error_in = [&](const OutputError* output) -> std::optional<double> {
    if (output == nullptr) return std::nullopt;
    return scaled ? output->scaled : output->rel_l2.value;
  };
  const auto rank = [](const ErrorOnRecord& error) {
    return std::tuple(error.fails(), error.probe.empty(), error.latest());
  };
  std::optional<ErrorOnRecord> found;
  for (const OutputError& output :
       (figures.before != nullptr ? figures.before : figures.after)->accuracy->outputs) {
    if (output.exact && !output.probe.empty()) continue;
    const Tolerance limits = limits_in_force(output, base_rules);
    const ErrorOnRecord error{
        output.probe, error_in(figures.before != nullptr ? &output : nullptr),
        error_in(figures.after != nullptr ? same_output(*figures.after, output) : nullptr),
        scaled ? limits.scaled : limits.rel_l2};
    if ((error.before || error.after) && (!found || rank(error) > rank(*found))) found = error;
  }
  return found;
}

std::string movement(std::string_view what, double before, double after, std::string (*format)(double)) {
  constexpr double unmoved = 1.005;
  if (std::max(before, after) <= std::min(before, after) * unmoved)
    return fmt::format("the {} stayed at {}", what, format(after));
  return fmt::format("the {} {}{} in the same change, from {} to {}", what, after > before ? "rose" : "fell",
                     prose::by_how_much(before, after), format(before), format(after));
}

void add_figures(std::vector<std::string>& parts, std::string_view what, std::optional<double> before,
                 std::optional<double> after, bool remeasured, std::string (*format)(double)) {
  if (before && after && remeasured) {
    parts.push_back(movement(what, *before, *after, format));
  } else if (before || after) {
    parts.push_back(fmt::format("the {} on record is {}", what, format(after ? *after : *before)));
  }
}

std::string_view verdict_of_old_limit(bool passes, bool remeasured) {
  if (remeasured) return passes ? "the old limit would still have passed" : "the old limit would have failed";
  return passes ? "the old limit passes that" : "the old limit fails that";
}

void add_error(std::vector<std::string>& parts, const Finding& loosening, const Figures& figures,
               const Rules& base_rules) {
  const bool scaled = loosening.metric == Metric::scaled;
  const std::optional<ErrorOnRecord> error = most_telling_error(figures, base_rules, scaled);
  if (!error) return;
  const bool remeasured = figures.after != nullptr && figures.after != figures.before;
  const std::string what = error->probe.empty() ? "error" : fmt::format("{} probe's error", error->probe);
  add_figures(parts, what, error->before, error->after, remeasured, prose::figure);
  if ((scaled || loosening.metric == Metric::rel_l2) && loosening.before)
    parts.emplace_back(verdict_of_old_limit(!error->fails(), remeasured));
}

std::optional<double> cost_of(const CaseResult* measured, bool memory) {
  if (measured == nullptr) return std::nullopt;
  if (memory)
    return measured->peak_memory ? std::optional(static_cast<double>(*measured->peak_memory)) : std::nullopt;
  return measured->time_ns ? std::optional(measured->time_ns->value) : std::nullopt;
}

void add_cost(std::vector<std::string>& parts, const Finding& loosening, const Figures& figures) {
  const bool memory =
      loosening.metric == Metric::memory_threshold || loosening.metric == Metric::checks_memory;
  const std::optional<double> before = cost_of(figures.before, memory);
  const std::optional<double> after = cost_of(figures.after, memory);
  const bool remeasured = before && after && figures.after != figures.before;
  add_figures(parts, memory ? "peak memory" : "time", before, after, remeasured,
              memory ? prose::mebibytes : prose::duration);
  if (remeasured && loosening.before)
    parts.emplace_back(verdict_of_old_limit(*after <= *before * (1 + *loosening.before), true));
}

bool is_about_cost(const Finding& finding) {
  constexpr Metric metrics[] = {Metric::checks_speed, Metric::checks_call_time, Metric::checks_memory,
                                Metric::allow_undecided};
  return finding.kind == FindingKind::threshold_loosened || contains(metrics, finding.metric);
}

}  // namespace

std::string evidence_for(const Finding& loosening, const Figures& figures, const Rules& base_rules) {
  std::vector<std::string> parts;
  if (is_about_cost(loosening)) {
    add_cost(parts, loosening, figures);
  } else {
    add_error(parts, loosening, figures, base_rules);
  }
  if (figures.before != nullptr && figures.after != nullptr)
    append(parts,
           baseline::likely_causes(*figures.before, *figures.run_before, *figures.after, *figures.run_after));
  return baseline::as_evidence(parts);
}

}  // namespace opgate::audit
