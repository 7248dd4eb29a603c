// How much longer one side takes than another, in logarithms.
#pragma once

#include "stats/levels.h"

namespace opgate::stats {

struct Contrast {
  double log_ratio = 0;
  Uncertainty within;             ///< from block to block
  Uncertainty between{0, 1};      ///< from process to process; nothing where blocks are paired
  std::size_t fewest_levels = 0;  ///< of the two sides

  /// The distance that `log_ratio` overshoots with probability `tail`.
  [[nodiscard]] double margin(double tail) const;
  [[nodiscard]] double lower(double tail) const { return log_ratio - margin(tail); }
  [[nodiscard]] double upper(double tail) const { return log_ratio + margin(tail); }
};

/// The blocks that two processes measured back to back: head's level less base's, for each.
struct Pair {
  std::vector<double> differences;
  Location location;
};

/// Matches runs and blocks by index. Empty where too few blocks match to go by.
std::vector<Pair> pairs_of(const std::vector<Process>& base, const std::vector<Process>& head);

/// The paired one is a one-sample trimmed t-test on the differences, and the unpaired one Yuen's test with a
/// variance component for processes. Neither takes an empty list.
Contrast paired_contrast(const std::vector<Pair>& pairs);
Contrast unpaired_contrast(const std::vector<Process>& base, const std::vector<Process>& head);

/// An e-value against the hypothesis that the differences are symmetric about zero: a sequential test by
/// betting. Sides run in random order, so with unchanged code each sign is a fair coin whatever the noise is
/// like. By Ville's inequality the chance that the e-value ever reaches W is then at most 1 / W, however
/// often one looks. The price is that it needs more blocks than a t-test. `scale` is the difference that
/// matters.
double evidence_above_zero(const std::vector<Pair>& pairs, double scale);

}  // namespace opgate::stats
