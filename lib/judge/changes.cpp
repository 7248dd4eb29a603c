#include "judge/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "judge/wording.h"
#include "support/text.h"

namespace opgate::judge {
namespace {

/// Whether `larger` is confidently over twice `smaller`, after `smaller` has grown by the share `accepted`.
bool has_doubled(const Estimate& smaller, const Estimate& larger, double accepted) {
  const double lowest = larger.low.value_or(larger.value);
  if (!(lowest > 0) || std::isinf(accepted)) return false;
  if (smaller.value == 0) return true;
  const double margin = std::hypot(std::log(larger.value / lowest),
                                   std::log(smaller.high.value_or(smaller.value) / smaller.value));
  return std::log(larger.value / smaller.value) - margin > std::log(2 * (1 + accepted));
}

std::optional<Finding> drift_of_output(const OutputError& base, const OutputError& head, double accepted) {
  const double before = base.rel_l2.value;
  const double after = head.rel_l2.value;
  Finding finding{.metric = "rel_l2", .before = before, .after = after};
  const std::string figures = fmt::format("from {} to {}", figure(before), figure(after));
  if (has_doubled(head.rel_l2, base.rel_l2, 0)) {
    finding.kind = FindingKind::more_accurate;
    finding.message = fmt::format("The rel_l2 error of {} fell {}.", head.output, figures);
    return finding;
  }
  if (!has_doubled(base.rel_l2, head.rel_l2, accepted)) return std::nullopt;
  const double floor = base.floor > 0 ? base.floor : head.floor;  // the head must not raise its own floor
  const bool harmless = after <= floor;
  finding.kind = harmless ? FindingKind::error_changed : FindingKind::less_accurate;
  if (before > 0 && std::isfinite(after)) finding.size = after / before - 1;
  finding.message = fmt::format(
      "The rel_l2 error of {} rose {}{}{}.", head.output, finding.size ? multiple(after / before) + ", " : "",
      figures, harmless ? fmt::format(", and stays under the floor of {}", figure(floor)) : "");
  return finding;
}

bool is_worse_drift(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& finding) {
    return std::tuple(is_failure(finding.kind), finding.kind == FindingKind::error_changed,
                      finding.size.value_or(HUGE_VAL));
  };
  return rank(a) > rank(b);
}

std::string kernels_not_in(const std::vector<std::string>& kernels, const std::vector<std::string>& others) {
  const std::set<std::string_view> known(others.begin(), others.end());
  std::vector<std::string> rest;
  std::copy_if(kernels.begin(), kernels.end(), std::back_inserter(rest),
               [&](const std::string& kernel) { return !known.contains(kernel); });
  return join(rest, " and ");
}

std::string describe_kernel_change(const CaseResult& base, const CaseResult& head) {
  const auto differ = [](const std::string& a, const std::string& b) {
    return !a.empty() && !b.empty() && a != b;
  };
  if (!base.kernels.empty() && !head.kernels.empty()) {
    const std::string gone = kernels_not_in(base.kernels, head.kernels);
    const std::string come = kernels_not_in(head.kernels, base.kernels);
    if (!gone.empty() && !come.empty()) return fmt::format("The kernel is now {}; it was {}.", come, gone);
    if (!come.empty()) return fmt::format("The kernel {} now runs as well.", come);
    if (!gone.empty()) return fmt::format("The kernel {} no longer runs.", gone);
  }
  if (differ(base.reported_kernel, head.reported_kernel)) {
    return fmt::format("The kernel is now {}; it was {}.", head.reported_kernel, base.reported_kernel);
  }
  if (differ(base.config, head.config)) {
    return fmt::format("The kernel's configuration is now {}; it was {}.", head.config, base.config);
  }
  return {};
}

}  // namespace

std::optional<Finding> error_drift(const CaseResult& base, const CaseResult& head, double accepted) {
  if (!base.accuracy || !head.accuracy) return std::nullopt;
  std::optional<Finding> worst;
  for (const OutputError& after : head.accuracy->outputs) {
    for (const OutputError& before : base.accuracy->outputs) {
      if (before.output != after.output || !before.probe.empty() || !after.probe.empty()) continue;
      std::optional<Finding> drift = drift_of_output(before, after, accepted);
      if (drift && (!worst || is_worse_drift(*drift, *worst))) worst = std::move(drift);
    }
  }
  return worst;
}

std::optional<Finding> memory_growth(const CaseResult& base, const CaseResult& head, double accepted) {
  if (!base.peak_memory || !head.peak_memory || std::isinf(accepted)) return std::nullopt;
  constexpr double least_bytes = 1 << 20;  // allocators round up, and keep small pools of their own
  const auto before = static_cast<double>(*base.peak_memory);
  const auto after = static_cast<double>(*head.peak_memory);
  const double level = before * (1 + accepted);
  if (after - level <=
      std::max(least_bytes, level * head.rules.memory_threshold.value_or(default_memory_threshold))) {
    return std::nullopt;
  }
  return Finding{
      .kind = FindingKind::more_memory,
      .message = fmt::format("Peak memory rose from {} to {}.", mebibytes(before), mebibytes(after)),
      .metric = "peak_memory",
      .before = before,
      .after = after,
      .size = before > 0 ? std::optional(after / before - 1) : std::nullopt};
}

std::optional<Finding> kernel_change(const CaseResult& base, const CaseResult& head) {
  std::string message = describe_kernel_change(base, head);
  if (message.empty()) return std::nullopt;
  return Finding{.kind = FindingKind::kernel_changed, .message = std::move(message)};
}

}  // namespace opgate::judge
