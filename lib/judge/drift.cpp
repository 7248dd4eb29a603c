#include "judge/drift.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "judge/own_cases.h"
#include "judge/wording.h"

namespace opgate::judge {
namespace {

/// Whether `larger` is confidently over `factor` times `smaller`.
bool has_grown(const Estimate& smaller, const Estimate& larger, double factor) {
  const double lowest = larger.low.value_or(larger.value);
  if (!(lowest > 0) || std::isinf(factor)) return false;
  if (smaller.value == 0) return true;
  const double margin = std::hypot(std::log(larger.value / lowest),
                                   std::log(smaller.high.value_or(smaller.value) / smaller.value));
  return std::log(larger.value / smaller.value) - margin > std::log(factor);
}

/// The way in which the head's errors lean and the base's did not; empty where there is none.
std::string_view gained_bias(const OutputError& base, const OutputError& head) {
  if (!head.bias || head.bias->inexact == 0) return {};
  const ErrorBias before = base.bias.value_or(ErrorBias{});
  const ErrorBias& after = *head.bias;
  const auto count = static_cast<double>(after.inexact);
  const double noise =
      std::sqrt(1 / count + (before.inexact > 0 ? 1 / static_cast<double>(before.inexact) : 0));
  // In a wide dtype the error is the arithmetic's, and one rounded normaliser tilts a whole row. There only
  // an error that is all of one sign, and no larger than truncation makes it, is told from a reordering.
  const bool is_wide = head.dtype == "f64" || head.dtype == "f32" || head.dtype == "tf32";
  const auto leans = [&](double was, double now) {
    const double gain = std::abs(now) - std::abs(was);
    if (gain < std::max(0.4, 5 * noise)) return false;
    return !is_wide ||
           (std::abs(now) >= 0.99 && count >= 500 && head.rel_l2.value <= 2.2 * base.rel_l2.value);
  };
  if (leans(before.outward, after.outward)) return after.outward < 0 ? "towards zero" : "away from zero";
  if (leans(before.upward, after.upward)) return after.upward < 0 ? "downwards" : "upwards";
  return {};
}

/// Where terms cancel, a share of the elements that is about the rel_l2 error lies within that error of zero.
std::optional<Finding> lost_small_elements(const OutputError& base, const OutputError& head, double factor) {
  if (!base.far_off || !head.far_off || base.elements == 0) return std::nullopt;
  const auto elements = static_cast<double>(head.elements);
  const double before = static_cast<double>(*base.far_off) / static_cast<double>(base.elements);
  const double expected = (factor * before + 10 * head.rel_l2.value) * elements;
  if (!(static_cast<double>(*head.far_off) > expected + 4 * std::sqrt(expected) + 3)) return std::nullopt;
  const double after = static_cast<double>(*head.far_off) / elements;
  return Finding{
      .kind = FindingKind::less_accurate,
      .message = fmt::format(
          "Small elements of {} are lost: {} of all are off by half their size or more, and {} were.",
          head.output, percent(after), percent(before)),
      .metric = Metric::far_off,
      .before = before,
      .after = after};
}

std::optional<Finding> drift_of_output(const OutputError& base, const OutputError& head, double factor,
                                       double accepted) {
  const double before = base.rel_l2.value;
  const double after = head.rel_l2.value;
  Finding finding{.metric = Metric::rel_l2, .before = before, .after = after};
  const std::string figures = fmt::format("from {} to {}", figure(before), figure(after));
  if (has_grown(head.rel_l2, base.rel_l2, factor)) {
    finding.kind = FindingKind::more_accurate;
    finding.message = fmt::format("The rel_l2 error of {} fell {}.", head.output, figures);
    return finding;
  }
  // Errors of one sign add up in what follows, so less growth counts, and no floor excuses it.
  const double least_with_bias = std::max(1.2, factor / std::numbers::sqrt2) * (1 + accepted);
  const std::string_view bias =
      has_grown(base.rel_l2, head.rel_l2, least_with_bias) ? gained_bias(base, head) : "";
  if (bias.empty() && !has_grown(base.rel_l2, head.rel_l2, factor * (1 + accepted))) return std::nullopt;
  // The head must not raise its own floor. An exact base says nothing of the usual error, so it gets room.
  // Another order of a long sum moves its error up to ten times, but not beyond a sequential loop's.
  const double floor = std::max((base.floor > 0 ? base.floor : head.floor) * (before == 0 ? 1.5 : 1),
                                std::min(10 * before, base.sequential_error));
  const bool harmless = bias.empty() && after <= floor;
  finding.kind = harmless ? FindingKind::error_changed : FindingKind::less_accurate;
  if (before > 0 && std::isfinite(after)) finding.size = after / before - 1;
  std::string remark;
  if (harmless) remark = fmt::format(", and stays under the floor of {}", figure(floor));
  if (!bias.empty())
    remark = fmt::format(", and is now biased {}, as when values are truncated instead of rounded", bias);
  finding.message = fmt::format("The rel_l2 error of {} rose {}{}{}.", head.output,
                                finding.size ? multiple(after / before) + ", " : "", figures, remark);
  return finding;
}

/// As far as the two sides' inputs let their errors be compared.
std::optional<Finding> change_of_output(const OutputError& base, const OutputError& head, double factor,
                                        double accepted) {
  if (is_another_draw(base, head)) {
    constexpr double room_for_chance = 3;
    std::optional<Finding> drift = drift_of_output(base, head, room_for_chance * factor, accepted);
    if (drift) drift->evidence = "The test's random inputs are another draw than in the base.";
    return drift;
  }
  if (has_other_inputs(base, head)) return std::nullopt;
  std::optional<Finding> drift = drift_of_output(base, head, factor, accepted);
  if (drift && drift->fails()) return drift;
  std::optional<Finding> lost = lost_small_elements(base, head, factor * (1 + accepted));
  return lost ? lost : drift;
}

bool is_worse_drift(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& finding) {
    return std::tuple(is_failure(finding.kind), finding.kind == FindingKind::error_changed,
                      finding.size.value_or(HUGE_VAL));
  };
  return rank(a) > rank(b);
}

}  // namespace

std::optional<Finding> error_drift(const CaseResult& base, const CaseResult& head, double accepted) {
  if (!base.accuracy || !head.accuracy) return std::nullopt;
  const double factor = head.rules.drift_factor.value_or(default_drift_factor);
  std::optional<Finding> worst;
  for (const OutputError& after : head.accuracy->outputs) {
    for (const OutputError& before : base.accuracy->outputs) {
      if (before.output != after.output || !before.probe.empty() || !after.probe.empty()) continue;
      if (before.no_reference || after.no_reference) continue;
      std::optional<Finding> drift = change_of_output(before, after, factor, accepted);
      if (drift && (!worst || is_worse_drift(*drift, *worst))) worst = std::move(drift);
    }
  }
  return worst;
}

}  // namespace opgate::judge
