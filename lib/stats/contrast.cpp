#include "stats/contrast.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include "support/lists.h"

namespace opgate::stats {
namespace {

std::vector<double> differences_of(const Process& base, const Process& head) {
  std::vector<double> differences;
  if (base.by_sample || head.by_sample) return differences;
  if (base.blocks == head.blocks) {
    for (std::size_t i = 0; i < base.levels.size(); ++i)
      differences.push_back(head.levels[i] - base.levels[i]);
    return differences;
  }
  std::map<std::int64_t, double> base_levels;
  for (std::size_t i = 0; i < base.blocks.size(); ++i) base_levels.emplace(base.blocks[i], base.levels[i]);
  for (std::size_t i = 0; i < head.blocks.size(); ++i) {
    const auto found = base_levels.find(head.blocks[i]);
    if (found != base_levels.end()) differences.push_back(head.levels[i] - found->second);
  }
  return differences;
}

/// A side with one number is taken to be as noisy as the other.
Uncertainty uncertainty_within(const Location& base, const Location& head) {
  if (base.dof > 0 && head.dof > 0) return combine(base.uncertainty(), head.uncertainty());
  const Location& known = base.dof > 0 ? base : head;
  const double inverse_counts = 1.0 / static_cast<double>(base.count) + 1.0 / static_cast<double>(head.count);
  return {std::sqrt(known.variance * inverse_counts), known.dof};
}

/// Both sides' processes are taken to scatter alike, so a lone process gets the other side's scatter.
Uncertainty uncertainty_between(const Pooled& base, const Pooled& head) {
  const double dof = base.between_dof + head.between_dof;
  if (dof == 0) return {0, 1};
  const double variance =
      (base.between_variance * base.between_dof + head.between_variance * head.between_dof) / dof;
  const double inverse_counts =
      1.0 / static_cast<double>(base.processes) + 1.0 / static_cast<double>(head.processes);
  return {std::sqrt(variance * inverse_counts), dof};
}

}  // namespace

double Contrast::margin(double tail) const {
  // A handful of processes cannot give a far tail, and a stored threshold allows for their noise already. So
  // their scatter widens the interval by a bounded multiple: at most 4.6 standard errors.
  constexpr double farthest_tail = 0.005;
  constexpr double least_freedom = 4;
  const Uncertainty bounded{between.error, std::max(between.dof, least_freedom)};
  return std::hypot(within.margin(tail), bounded.margin(std::max(tail, farthest_tail)));
}

std::vector<Pair> pairs_of(const std::vector<Process>& base, const std::vector<Process>& head) {
  std::map<std::int64_t, const Process*> base_runs;
  for (const Process& process : base) base_runs.emplace(process.run, &process);
  const bool one_each = base.size() == 1 && head.size() == 1;  // two files need not number their runs alike
  std::vector<Pair> pairs;
  bool scatter_known = false;
  for (const Process& process : head) {
    const auto partner = one_each ? base_runs.begin() : base_runs.find(process.run);
    if (partner == base_runs.end()) continue;
    Pair pair{differences_of(*partner->second, process)};
    if (pair.differences.empty()) continue;
    pair.location = trimmed_mean(pair.differences);
    pair.location.variance =
        std::max(pair.location.variance, partner->second->tick_variance + process.tick_variance);
    scatter_known = scatter_known || pair.location.dof > 0;
    pairs.push_back(std::move(pair));
  }
  if (!scatter_known) pairs.clear();
  return pairs;
}

Contrast paired_contrast(const std::vector<Pair>& pairs) {
  const Location all = pool(transformed(pairs, &Pair::location));
  return {.log_ratio = all.centre, .within = all.uncertainty(), .fewest_levels = all.count};
}

Contrast unpaired_contrast(const std::vector<Process>& base, const std::vector<Process>& head) {
  const Pooled before = pool_processes(base);
  const Pooled after = pool_processes(head);
  return {.log_ratio = after.centre - before.centre,
          .within = uncertainty_within(before.within, after.within),
          .between = uncertainty_between(before, after),
          .fewest_levels = std::min(before.within.count, after.within.count)};
}

double evidence_above_zero(const std::vector<Pair>& pairs, double scale) {
  // Each difference multiplies an e-value by 1 + weight * tanh(difference / width). The best weight and width
  // depend on the noise, which is not known beforehand, so several are averaged: a mean of e-values is one
  // too.
  struct Component {
    double weight;           ///< below 1, so that one difference of the wrong sign cannot end the test
    double width_in_scales;  ///< a difference far beyond this counts by its sign alone
  };
  constexpr std::array<Component, 5> mixture{{{0.98, 0.5}, {0.7, 1}, {0.9, 3}, {0.9, 12}, {0.4, 1}}};
  double e_value = 0;
  for (const auto& [weight, width_in_scales] : mixture) {
    double log_e_value = 0;
    for (const Pair& pair : pairs) {
      for (const double difference : pair.differences)
        log_e_value += std::log1p(weight * std::tanh(difference / (width_in_scales * scale)));
    }
    e_value += std::exp(log_e_value) / mixture.size();
  }
  return e_value;
}

}  // namespace opgate::stats
