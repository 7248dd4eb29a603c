#include "stats/summary.h"

#include <cmath>

#include "stats/levels.h"

namespace opgate::stats {
namespace {

std::optional<Estimate> summarise_clock(const std::vector<Run>& runs, Clock clock) {
  const std::vector<Process> processes = processes_of(runs, clock);
  if (processes.empty()) return std::nullopt;
  constexpr double tail = 0.025;
  const Pooled side = pool_processes(processes);
  const Uncertainty between{std::sqrt(side.between_variance / static_cast<double>(side.processes)),
                            side.between_dof};
  const double between_margin = side.processes > 1 ? between.margin(tail) : 0;
  return estimate_from_logs(side.centre, std::hypot(side.within.uncertainty().margin(tail), between_margin));
}

}  // namespace

std::optional<Estimate> summarise_time(const std::vector<Run>& runs) {
  return summarise_clock(runs, Clock::busy);
}

std::optional<Estimate> summarise_call_time(const std::vector<Run>& runs) {
  return summarise_clock(runs, Clock::call);
}

Estimate estimate_from_logs(double centre, double margin) {
  const double value = tidy(std::exp(centre));
  const double high = std::exp(centre + margin);
  if (!std::isfinite(high)) return {value};
  return {value, tidy(std::exp(centre - margin)), tidy(high)};
}

}  // namespace opgate::stats
