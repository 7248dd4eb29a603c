// The timing of a visit: blocks of samples, the sides in random order, until there are enough.
#pragma once

#include "measure/visit.h"

namespace opgate::measure {

struct Sampling {
  std::int64_t run = 0;                 ///< the index of the run that this visit adds
  std::optional<std::int64_t> samples;  ///< exactly this many
  /// Whether more blocks are of no use. Without it, the number of blocks follows from the length of a call.
  std::function<bool()> decided;
  std::int64_t most_blocks = 0;
  double most_seconds = 0;  ///< the least number of blocks is taken however long that takes
};

/// Adds a run to each seat's result, and checks the timed calls. Gives the share of the samples that had to
/// wait for another program.
double take_samples(Visit& visit, const Sampling& sampling);

}  // namespace opgate::measure
