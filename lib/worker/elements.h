// What the worker does to one element. The CPU's loops and the GPU's kernels share it, so it keeps to C++17.
#pragma once

#include "opgate/dtype.hpp"
#include "opgate/opgate.h"

namespace opgate::worker {

struct View {
  void* data = nullptr;
  Dtype dtype = Dtype::f32;
  int ndim = 0;
  bool dense = true;  ///< row-major, without gaps
  std::int64_t elements = 0;
  std::int64_t shape[OPGATE_MAX_DIMS] = {};
  std::int64_t strides[OPGATE_MAX_DIMS] = {};

  /// Where the i-th element in row-major order lies.
  [[nodiscard]] OPGATE_HD std::int64_t offset(std::int64_t i) const {
    if (dense) return i;
    std::int64_t at = 0;
    for (int axis = ndim - 1; axis >= 0; --axis) {
      at += i % shape[axis] * strides[axis];
      i /= shape[axis];
    }
    return at;
  }
};

/// The i-th value of the SplitMix64 sequence that starts at `key`.
OPGATE_HD inline std::uint64_t random_bits(std::uint64_t key, std::uint64_t i) {
  std::uint64_t z = key + (i + 1) * 0x9E3779B97F4A7C15ULL;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL;
  z = (z ^ z >> 27) * 0x94D049BB133111EBULL;
  return z ^ z >> 31;
}

enum class Distribution { uniform, normal, wide, integers, signs, constant, bits };

/// Stored errors are compared with later runs' on the same inputs, so the bits that a recipe gives never
/// change. They come from integer arithmetic and correctly rounded operations alone.
struct Recipe {
  Distribution distribution = Distribution::uniform;
  std::uint64_t key = 0;
  double centre = 0;
  double spread = 0;
  std::int64_t axis_length = 1;  ///< for signs
  std::int64_t axis_step = 1;
};

OPGATE_HD inline double draw(const Recipe& recipe, std::uint64_t bits, std::int64_t i) {
  const double unit = static_cast<double>(static_cast<std::int64_t>(bits) >> 11) * 0x1p-52;  // in [-1, 1)
  switch (recipe.distribution) {
    case Distribution::normal: {
      // Twelve uniform values add up to a normal one that ends at 6σ, with no logarithm to differ between
      // devices.
      std::int64_t sum = 0;
      for (int word = 0; word < 3; ++word) {
        const std::uint64_t more = random_bits(bits, static_cast<std::uint64_t>(word));
        for (int shift = 0; shift < 64; shift += 16) sum += static_cast<std::int64_t>(more >> shift & 0xFFFF);
      }
      return recipe.centre + recipe.spread * ((static_cast<double>(sum - 6 * 65535) + unit) * 0x1p-16);
    }
    case Distribution::wide:
      return recipe.spread * unit / static_cast<double>(1 << (bits & 0x7FF) % 17);
    case Distribution::integers:
      return recipe.centre + floor(recipe.spread * (static_cast<double>(bits >> 11) * 0x1p-53));
    case Distribution::signs: {
      const double sign = (bits & 1) != 0 ? 1 : -1;
      if (recipe.spread == 0) return sign;
      // The ends differ in size, so they cannot cancel: not when both are dropped, nor when an index wraps.
      const std::int64_t position = i / recipe.axis_step % recipe.axis_length;
      if (position == recipe.axis_length - 1) return 2 * sign;
      return position == 0 || fabs(unit) * static_cast<double>(recipe.axis_length) < recipe.spread ? sign : 0;
    }
    case Distribution::constant:
      return recipe.centre;
    default:
      return recipe.centre + recipe.spread * unit;
  }
}

OPGATE_HD inline void fill_element(const View& view, const Recipe& recipe, std::int64_t i) {
  const std::uint64_t bits = random_bits(recipe.key, static_cast<std::uint64_t>(i));
  if (recipe.distribution == Distribution::bits) {
    store_integer(view.data, view.dtype, view.offset(i), static_cast<std::int64_t>(bits));
  } else {
    store(view.data, view.dtype, view.offset(i), draw(recipe, bits, i));
  }
}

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
