// What the worker does to one element. The CPU's loops and the GPU's kernels share it, so it keeps to C++17.
#pragma once

#include "worker/recipe.h"

namespace opgate::worker {

/// The share of the i-th 8-byte word in a digest, which is the sum of them all.
OPGATE_HD inline std::uint64_t digest_word(std::uint64_t word, std::uint64_t i) {
  const std::uint64_t mixed = (word ^ word >> 32 ^ i << 20) * 0x9E3779B97F4A7C15ULL;
  return mixed ^ mixed >> 29;
}

/// What a comparison adds up. Counts are doubles too, so that one loop can reduce them all.
struct Tally {
  enum Sum {
    error_2,
    error_4,
    reference_2,
    reference_4,
    bound_2,
    projection,
    not_finite,     ///< outputs that are NaN or infinite where the reference is not, or the other way round
    reference_nan,  ///< right where the output has them too
    overflows,      ///< references too large for the output's dtype
    sum_count
  };
  enum Maximum { largest_error, largest_scaled, last_not_finite, maximum_count };
  double sums[sum_count] = {};
  double maxima[maximum_count] = {};

  OPGATE_HD void raise(Maximum which, double value) {
    if (value > maxima[which]) maxima[which] = value;
  }
};

OPGATE_HD inline bool is_finite(double value) {
  return fabs(value) <= 0x1.fffffffffffffp1023;
}

OPGATE_HD inline bool is_nan(double value) {
  return !(fabs(value) >= 0);
}

/// Adds the i-th expected element to the tally. `exact` rounds the reference to the output's dtype first.
OPGATE_HD inline void compare_element(const View& output, const opgate_expected& expected, bool exact,
                                      std::int64_t i, Tally& tally) {
  const std::int64_t length = expected.row_length;
  const std::int64_t element = expected.rows != nullptr ? expected.rows[i / length] * length + i % length : i;
  double reference = 0;
  double error = 0;
  if (expected.integers != nullptr) {
    const std::int64_t found = load_integer(output.data, output.dtype, output.offset(element));
    reference = static_cast<double>(expected.integers[i]);
    if (found != expected.integers[i]) error = fmax(1.0, fabs(static_cast<double>(found) - reference));
  } else {
    const double found = load(output.data, output.dtype, output.offset(element));
    reference = expected.values[i];
    const double rounded = round_to(output.dtype, reference);
    if (!is_finite(found) || !is_finite(rounded)) {
      if (is_nan(reference)) tally.sums[Tally::reference_nan] += 1;
      if (is_finite(reference) && !is_finite(rounded)) {
        tally.sums[Tally::overflows] += 1;
      } else if (is_nan(found) ? !is_nan(rounded) : found != rounded) {
        tally.sums[Tally::not_finite] += 1;
        tally.raise(Tally::last_not_finite, static_cast<double>(element));
      }
      // The sums of the reference describe the operator, so a wrong output must not change them.
      if (!is_finite(rounded)) return;
    } else {
      error = fabs(found - (exact ? rounded : reference));
    }
  }
  tally.sums[Tally::error_2] += error * error;
  tally.sums[Tally::error_4] += error * error * error * error;
  tally.sums[Tally::reference_2] += reference * reference;
  tally.sums[Tally::reference_4] += reference * reference * reference * reference;
  const bool flip = (digest_word(0, static_cast<std::uint64_t>(i)) >> 40 & 1) != 0;
  tally.sums[Tally::projection] += flip ? -reference : reference;
  tally.raise(Tally::largest_error, error);
  if (expected.bounds != nullptr) {
    const double bound = expected.bounds[i];
    tally.sums[Tally::bound_2] += bound * bound;
    if (error > 0) tally.raise(Tally::largest_scaled, bound > 0 ? error / bound : HUGE_VAL);
  }
}

/// Adds the i-th element of a tensor to reference_2 or, if it is NaN, to not_finite.
OPGATE_HD inline void scan_element(const View& view, std::int64_t i, Tally& tally) {
  const double value = load(view.data, view.dtype, view.offset(i));
  if (is_finite(value)) {
    tally.sums[Tally::reference_2] += value * value;
  } else if (is_nan(value)) {
    tally.sums[Tally::not_finite] += 1;
    tally.raise(Tally::last_not_finite, static_cast<double>(i));
  }
}

}  // namespace opgate::worker
