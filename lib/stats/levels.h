// Raw samples as the units that statistics work on: one log time, or level, for each block.
#pragma once

#include "model/measurement.h"
#include "stats/robust.h"

namespace opgate::stats {

enum class Clock { busy, call };

/// The levels of one process.
struct Process {
  std::int64_t run = 0;
  std::vector<std::int64_t> blocks;  ///< the index of each level's block
  std::vector<double> levels;
  bool by_sample = false;    ///< there were too few blocks, so each sample is a level
  double tick_variance = 0;  ///< of rounding to the clock's tick, so that equal times still have a variance
  std::string disturbance;
  bool starved = false;
  Location location;  ///< of the levels
};

/// The runs that have a time on this clock.
std::vector<Process> processes_of(const std::vector<Run>& runs, Clock clock);

/// The processes of one side together, as a one-way random-effects model.
struct Pooled {
  double centre = 0;  ///< a log time. Each process counts once, however long it ran
  Location within;    ///< the noise from block to block
  /// The variance from process to process that `within` does not explain, and its degrees of freedom.
  double between_variance = 0;
  double between_dof = 0;
  std::size_t processes = 0;
};

/// `processes` must not be empty.
Pooled pool_processes(const std::vector<Process>& processes);

}  // namespace opgate::stats
