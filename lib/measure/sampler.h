// The timing of a visit: blocks of samples, the sides in random order, until there are enough.
#pragma once

#include "measure/visit.h"

namespace opgate::measure {

struct Sampling {
  std::int64_t run = 0;                 ///< the index of the run that this visit adds
  std::optional<std::int64_t> samples;  ///< exactly this many
  /// Whether more blocks are of no use. Without it, the number of blocks follows from the length of a call.
  std::function<bool()> decided;
  bool check_rare_faults = false;  ///< adds untimed calls, so that a quick call is checked 100 times
  std::int64_t most_blocks = 0;
  double most_seconds = 0;  ///< the least number of blocks is taken however long that takes
};

/// What the samples of a visit say of the machine.
struct Contention {
  double delayed = 0;  ///< the share of the samples that had to wait for another program
  int threads = 1;     ///< of the side that has most, where a call on a CPU uses more than its own
};

/// Adds a run to each seat's result, and checks every call.
Contention take_samples(Visit& visit, const Sampling& sampling);

}  // namespace opgate::measure
