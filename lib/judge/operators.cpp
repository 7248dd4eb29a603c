#include "judge/operators.h"

#include <cmath>

#include "judge/speed.h"
#include "stats/robust.h"
#include "stats/summary.h"

namespace opgate::judge {
namespace {

Estimate geometric_mean(const std::vector<Estimate>& ratios) {
  const auto count = static_cast<double>(ratios.size());
  double mean = 0;
  double squared_margins = 0;
  for (const Estimate& ratio : ratios) {
    mean += std::log(ratio.value) / count;
    squared_margins += std::pow(std::log(ratio.high.value_or(HUGE_VAL) / ratio.value), 2);
  }
  if (std::isfinite(squared_margins))
    return stats::estimate_from_logs(mean, std::sqrt(squared_margins) / count);
  double squares = 0;
  for (const Estimate& ratio : ratios) squares += std::pow(std::log(ratio.value) - mean, 2);
  const stats::Uncertainty scatter{std::sqrt(squares / count / std::max(1.0, count - 1)), count - 1};
  return stats::estimate_from_logs(mean, scatter.margin(0.025));
}

}  // namespace

std::vector<OperatorSummary> summarise_operators(const Verdict& verdict) {
  if (!verdict.base) return {};
  const SpeedContext context = speed_context(*verdict.base, verdict.head, verdict.mode, 1);
  std::map<std::string, std::vector<Estimate>> ratios;
  for (const CaseVerdict& one : verdict.cases) {
    if (!one.speed.ratio || !one.base || !one.head) continue;
    if (const auto ratio = time_ratio(*one.base, *one.head, context))
      ratios[split_case_id(one.id).op].push_back(*ratio);
  }
  std::vector<OperatorSummary> summaries;
  summaries.reserve(ratios.size());
  for (const auto& [op, of_op] : ratios)
    summaries.push_back({op, static_cast<int>(of_op.size()), geometric_mean(of_op)});
  return summaries;
}

}  // namespace opgate::judge
