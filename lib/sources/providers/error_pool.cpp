#include "sources/providers/error_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/own_findings.h"
#include "support/text.h"

namespace opgate::sources {
namespace {

/// Each sum of squares has the relative variance Σx⁴/(Σx²)² at most, which gives the interval.
Estimate relative_l2(const protocol::OutputSums& sums) {
  if (sums.error_2 == 0) return {0, 0, 0};
  const double value = std::sqrt(sums.error_2 / sums.reference_2);
  const double variance =
      sums.error_4 / sums.error_2 / sums.error_2 + sums.reference_4 / sums.reference_2 / sums.reference_2;
  if (!std::isfinite(value) || !std::isfinite(variance)) return {std::isnan(value) ? HUGE_VAL : value};
  const double spread = std::exp(1.96 * std::sqrt(variance) / 2);
  return {to_digits(value, 4), to_digits(value / spread, 4), to_digits(value * spread, 4)};
}

OutputError finished_error(const protocol::OutputSums& sums) {
  OutputError error = sums.error;
  error.rel_l2 = relative_l2(sums);
  error.max_abs = to_digits(error.max_abs, 4);
  if (error.scaled) error.scaled = to_digits(*error.scaled, 4);
  if (sums.inexact > 0) {
    error.bias = {std::llround(sums.inexact), to_digits(sums.outward / sums.inexact, 3),
                  to_digits(sums.upward / sums.inexact, 3)};
  }
  for (auto* summary :
       {&error.input_scale, &error.reference_print, &error.reference_norm, &error.bound_norm}) {
    if (*summary) *summary = to_digits(**summary, 9);
  }
  return error;
}

}  // namespace

void ErrorPool::add(const std::vector<protocol::OutputSums>& trial) {
  for (protocol::OutputSums sums : trial) {
    auto pooled = std::find_if(outputs_.begin(), outputs_.end(), [&](const Pooled& other) {
      return other.sums.error.output == sums.error.output && other.sums.error.probe == sums.error.probe;
    });
    if (pooled == outputs_.end()) pooled = outputs_.emplace(outputs_.end());
    const protocol::OutputSums& before = pooled->sums;
    sums.error_2 += before.error_2;
    sums.error_4 += before.error_4;
    sums.reference_2 += before.reference_2;
    sums.reference_4 += before.reference_4;
    sums.outward += before.outward;
    sums.upward += before.upward;
    sums.inexact += before.inexact;
    sums.error.lost_non_finite += before.error.lost_non_finite;
    sums.error.unwritten += before.error.unwritten;
    if (sums.error.far_off) *sums.error.far_off += before.error.far_off.value_or(0);
    sums.error.elements += before.error.elements;
    sums.error.max_abs = std::max(sums.error.max_abs, before.error.max_abs);
    sums.error.scaled = std::max(sums.error.scaled, before.error.scaled);
    *pooled = {sums, pooled->trials + 1};
  }
}

void ErrorPool::add_repeat(const std::vector<protocol::OutputSums>& outputs, std::int64_t call) {
  const auto worst_element = [](const OutputError& error) {
    return std::tuple(error.lost_non_finite, error.scaled, error.max_abs);
  };
  for (protocol::OutputSums sums : outputs) {
    sums.error.call = call;
    WorstRepeats& worst = repeats_.try_emplace(sums.error.output, WorstRepeats{sums, sums}).first->second;
    if (sums.error_2 > worst.overall.error_2) worst.overall = sums;
    if (worst_element(sums.error) > worst_element(worst.in_one_element.error)) worst.in_one_element = sums;
  }
}

std::optional<OutputError> ErrorPool::breach_by(protocol::OutputSums repeat, const Rules& rules) const {
  const auto pooled = std::ranges::find_if(outputs_, [&](const Pooled& other) {
    return other.sums.error.output == repeat.error.output && other.sums.error.probe.empty();
  });
  if (pooled == outputs_.end()) return std::nullopt;
  // One seed's reference may be near zero by chance, so the error counts against the average seed's.
  repeat.reference_2 = std::max(repeat.reference_2, pooled->sums.reference_2 / pooled->trials);
  repeat.error.probe = repeats_probe;
  const OutputError error = finished_error(repeat);
  // The limit on rel_l2 is meant for a pool, and a few values may pass it by chance. Their bounds still hold.
  constexpr std::int64_t enough_for_a_norm = 64;
  OutputError judged = error;
  if (error.elements < enough_for_a_norm && !error.exact) judged.rel_l2.value /= 4;
  if (!judge::is_over_limit(judged, rules)) return std::nullopt;
  // Where every call breaks the limit, that is the finding, unless this call is much worse.
  const OutputError usual = finished_error(pooled->sums);
  const bool is_as_usual = judged.rel_l2.value <= 2 * usual.rel_l2.value &&
                           judged.scaled.value_or(0) <= 2 * usual.scaled.value_or(0) &&
                           judged.lost_non_finite <= usual.lost_non_finite;
  return is_as_usual && judge::is_over_limit(usual, rules) ? std::nullopt : std::optional(error);
}

Accuracy ErrorPool::accuracy(const Rules& rules) const {
  Accuracy accuracy;
  for (const Pooled& pooled : outputs_) {
    accuracy.outputs.push_back(finished_error(pooled.sums));
    accuracy.seeds = std::max(accuracy.seeds, pooled.trials);
  }
  for (const auto& [output, worst] : repeats_) {
    for (const protocol::OutputSums* repeat : {&worst.in_one_element, &worst.overall}) {
      const std::optional<OutputError> breach = breach_by(*repeat, rules);
      if (breach && breach != accuracy.outputs.back()) accuracy.outputs.push_back(*breach);
    }
  }
  return accuracy;
}

}  // namespace opgate::sources
