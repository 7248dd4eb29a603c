#include "measure/pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace opgate::measure {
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
  for (auto* summary :
       {&error.input_scale, &error.reference_print, &error.reference_norm, &error.bound_norm}) {
    if (*summary) *summary = to_digits(**summary, 9);
  }
  return error;
}

}  // namespace

double to_digits(double value, int digits) {
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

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
    sums.error.elements += before.error.elements;
    sums.error.max_abs = std::max(sums.error.max_abs, before.error.max_abs);
    sums.error.scaled = std::max(sums.error.scaled, before.error.scaled);
    *pooled = {sums, pooled->trials + 1};
  }
}

std::vector<OutputError> ErrorPool::as_repeat(const std::vector<protocol::OutputSums>& trial) const {
  std::vector<OutputError> errors;
  for (protocol::OutputSums sums : trial) {
    for (const Pooled& pooled : outputs_) {
      if (pooled.sums.error.output != sums.error.output || !pooled.sums.error.probe.empty()) continue;
      sums.reference_2 = std::max(sums.reference_2, pooled.sums.reference_2 / pooled.trials);
    }
    sums.error.probe = repeats_probe;
    errors.push_back(finished_error(sums));
  }
  return errors;
}

Accuracy ErrorPool::accuracy() const {
  Accuracy accuracy;
  for (const Pooled& pooled : outputs_) {
    accuracy.outputs.push_back(finished_error(pooled.sums));
    accuracy.seeds = std::max(accuracy.seeds, pooled.trials);
  }
  return accuracy;
}

}  // namespace opgate::measure
