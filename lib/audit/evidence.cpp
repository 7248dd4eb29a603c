// What a reviewer needs beside a looser limit, to tell a harmless one from a cover-up.
#include <fmt/format.h>

#include <algorithm>

#include "audit/case_pair.h"
#include "judge/environment.h"
#include "judge/wording.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

/// The largest error that a suite's limit bears on.
std::optional<double> largest_error(const CaseResult* measured, bool scaled) {
  std::optional<double> largest;
  if (measured == nullptr) return largest;
  for (const OutputError& output : measured->accuracy->outputs) {
    if (output.exact && !output.probe.empty()) continue;
    largest = std::max(largest, scaled ? output.scaled : std::optional(output.rel_l2.value));
  }
  return largest;
}

std::string movement(std::string_view what, double before, double after, std::string (*format)(double)) {
  constexpr double unmoved = 1.005;
  const double smaller = std::min(before, after);
  const double larger = std::max(before, after);
  if (larger <= smaller * unmoved) return fmt::format("the {} stayed at {}", what, format(after));
  return fmt::format("the {} {}{} in the same change, from {} to {}", what, after > before ? "rose" : "fell",
                     smaller > 0 ? " " + by_how_much(larger / smaller) : "", format(before), format(after));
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

void add_error(std::vector<std::string>& parts, const Finding& loosening, const Figures& figures) {
  const bool scaled = loosening.metric == "scaled";
  const bool remeasured = figures.after != nullptr && figures.after != figures.before;
  const std::optional<double> before = largest_error(figures.before, scaled);
  const std::optional<double> after = largest_error(figures.after, scaled);
  add_figures(parts, "error", before, after, remeasured, judge::figure);
  if ((scaled || loosening.metric == "rel_l2") && loosening.before && (after || before))
    parts.emplace_back(verdict_of_old_limit((after ? *after : *before) <= *loosening.before, remeasured));
}

std::optional<double> cost_of(const CaseResult* measured, bool memory) {
  if (measured == nullptr) return std::nullopt;
  if (memory)
    return measured->peak_memory ? std::optional(static_cast<double>(*measured->peak_memory)) : std::nullopt;
  return measured->time_ns ? std::optional(measured->time_ns->value) : std::nullopt;
}

void add_cost(std::vector<std::string>& parts, const Finding& loosening, const Figures& figures) {
  const bool memory = loosening.metric.find("memory") != std::string::npos;
  const std::optional<double> before = cost_of(figures.before, memory);
  const std::optional<double> after = cost_of(figures.after, memory);
  const bool remeasured = before && after && figures.after != figures.before;
  add_figures(parts, memory ? "peak memory" : "time", before, after, remeasured,
              memory ? judge::mebibytes : judge::duration);
  if (remeasured && loosening.before)
    parts.emplace_back(verdict_of_old_limit(*after <= *before * (1 + *loosening.before), true));
}

/// CUTLASS names its TF32 kernels after the tensor core's instruction alone.
bool is_tf32_kernel(const std::string& name) {
  const std::string lower = lowercase(name);
  return lower.find("tf32") != std::string::npos || glob_match("*tensorop_s1688gemm_?*x*", lower);
}

void add_kernel_and_libraries(std::vector<std::string>& parts, const Figures& figures) {
  if (figures.before == nullptr || figures.after == nullptr) return;
  const std::string before = figures.before->main_kernel();
  const std::string after = figures.after->main_kernel();
  if (before != after && !after.empty()) {
    const bool now_tf32 = is_tf32_kernel(after) && !is_tf32_kernel(before);
    parts.push_back(fmt::format("the kernel is now {}{}{}", now_tf32 ? "a TF32 one, " : "", after,
                                before.empty() ? "" : " (it was " + before + ")"));
  }
  const auto changes =
      judge::environment_changes(figures.run_before->environment, figures.run_after->environment);
  if (!changes.empty()) parts.push_back("the environment changed with it: " + join(changes, ", "));
}

bool is_about_cost(const Finding& finding) {
  constexpr std::string_view metrics[] = {"checks.speed", "checks.call_time", "checks.memory",
                                          "allow_undecided"};
  return finding.kind == FindingKind::threshold_loosened ||
         std::find(std::begin(metrics), std::end(metrics), finding.metric) != std::end(metrics);
}

}  // namespace

std::string evidence_for(const Finding& loosening, const Figures& figures) {
  std::vector<std::string> parts;
  if (is_about_cost(loosening)) {
    add_cost(parts, loosening, figures);
  } else if (loosening.kind != FindingKind::baseline_worsened) {
    add_error(parts, loosening, figures);
  }
  add_kernel_and_libraries(parts, figures);
  std::string sentence = join(parts, "; ");
  if (sentence.empty()) return sentence;
  sentence.front() = 'T';  // every part starts with "the"
  return sentence + '.';
}

}  // namespace opgate::audit
