#include "judge/operators.h"

#include <cmath>

#include "judge/threshold.h"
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

/// Against a stored baseline all cases of a run share the state of the machine, and no number of cases
/// averages that out. The default threshold is its usual reach, and the other operators show where it went
/// further.
double shared_margin(const std::string& op, const std::map<std::string, std::vector<Estimate>>& ratios,
                     const SpeedContext& context) {
  std::vector<double> others;
  for (const auto& [other, of_other] : ratios) {
    for (const Estimate& ratio : of_other) {
      if (other != op) others.push_back(std::log(ratio.value));
    }
  }
  const double usual = std::log1p(time_threshold("", {}, context).share);
  return others.empty() ? usual : std::max(usual, std::abs(stats::median_of(std::move(others))));
}

Estimate widened(const Estimate& ratio, double margin) {
  if (!ratio.high || margin == 0) return ratio;
  return stats::estimate_from_logs(std::log(ratio.value), std::log(*ratio.high / ratio.value) + margin);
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
  for (const auto& [op, of_op] : ratios) {
    const double shared = verdict.mode == Mode::stored ? shared_margin(op, ratios, context) : 0;
    summaries.push_back({op, static_cast<int>(of_op.size()), widened(geometric_mean(of_op), shared)});
  }
  return summaries;
}

}  // namespace opgate::judge
