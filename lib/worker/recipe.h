// How an element of an input is drawn. The GPU's kernels use it too, so it keeps to C++17.
#pragma once

#include "worker/view.h"

namespace opgate::worker {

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

}  // namespace opgate::worker
