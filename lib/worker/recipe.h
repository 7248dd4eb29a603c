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

/// The elements that get one value in place of the drawn one. opgate.h describes each kind.
struct Pattern {
  int kind = OPGATE_PATTERN_NONE;
  double value = 0;
  std::int64_t axis_length = 1;
  std::int64_t axis_step = 1;
};

/// Stored errors are compared with later runs' on the same inputs, so the bits that a recipe gives never
/// change. They come from integer arithmetic and correctly rounded operations alone.
struct Recipe {
  Distribution distribution = Distribution::uniform;
  std::uint64_t key = 0;
  double centre = 0;
  double spread = 0;
  std::int64_t axis_length = 1;  ///< for signs
  std::int64_t axis_step = 1;
  Pattern pattern = {};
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

/// A number below `end` that depends on `key` and `i` alone.
OPGATE_HD inline std::int64_t random_below(std::uint64_t key, std::int64_t i, std::int64_t end) {
  const std::uint64_t bits = random_bits(key, static_cast<std::uint64_t>(i));
  return static_cast<std::int64_t>(bits % static_cast<std::uint64_t>(end));
}

/// Whether the mask of the `turn`-th row hides this one of its `length` places.
OPGATE_HD inline bool is_masked(std::uint64_t key, std::int64_t turn, std::int64_t place,
                                std::int64_t length) {
  // The first row leaves its last place alone, so that its first tile is all hidden at any size of tile.
  enum Turn { all_but_last, leading, middle, trailing, scattered, all_but_first, turn_count };
  const std::int64_t few = 1 + random_below(key, turn, (length + 3) / 4);
  switch (turn % turn_count) {
    case all_but_last:
      return place < length - 1;
    case leading:
      return place < length - few;
    case middle:
      return place >= few && place < length - few;
    case trailing:
      return place >= few;
    case scattered:
      return place != few - 1 && random_below(~key, turn * length + place, 2) == 0;
    default:
      return place > 0;
  }
}

/// Where the `turn`-th line that has a marked element has it. Kernels treat both ends of a line apart.
OPGATE_HD inline std::int64_t marked_place(std::uint64_t key, std::int64_t turn, std::int64_t length) {
  if (turn % 4 == 1) return length - 1;
  return turn % 4 == 2 ? 0 : random_below(key, turn, length);
}

OPGATE_HD inline bool is_in_pattern(const Recipe& recipe, std::int64_t i, std::int64_t elements) {
  // Three divides no tile's size, so marked lines meet every place in a tile.
  constexpr std::int64_t line_period = 3;
  constexpr std::int64_t scatter_period = 16;
  const Pattern& pattern = recipe.pattern;
  const std::uint64_t key = random_bits(~recipe.key, 0);
  if (pattern.kind == OPGATE_PATTERN_SCATTERED)
    return i == 0 || i == elements - 1 || random_below(key, i, scatter_period) == 0;
  const std::int64_t place = i / pattern.axis_step % pattern.axis_length;
  const std::int64_t outer = i / pattern.axis_step / pattern.axis_length;
  if (pattern.kind == OPGATE_PATTERN_MASK) return is_masked(key, outer, place, pattern.axis_length);
  const std::int64_t line = outer * pattern.axis_step + i % pattern.axis_step;
  if (line % line_period != 0) return false;
  if (pattern.kind == OPGATE_PATTERN_FIRST_IN_LINE) return place == 0;
  return place == marked_place(key, line / line_period, pattern.axis_length);
}

/// The bits of the usual quiet NaN. They are spelled out because devices convert a NaN differently.
OPGATE_HD inline std::int64_t quiet_nan(Dtype dtype, bool negative) {
  std::uint64_t bits = 0x7F;
  if (size_of(dtype) == 8) bits = 0x7FF8000000000000ULL;
  if (size_of(dtype) == 4) bits = 0x7FC00000;
  if (size_of(dtype) == 2) bits = dtype == Dtype::f16 ? 0x7E00 : 0x7FC0;
  return static_cast<std::int64_t>(negative ? bits | 1ULL << (8 * size_of(dtype) - 1) : bits);
}

OPGATE_HD inline void fill_element(const View& view, const Recipe& recipe, std::int64_t i) {
  const std::uint64_t bits = random_bits(recipe.key, static_cast<std::uint64_t>(i));
  if (recipe.pattern.kind != OPGATE_PATTERN_NONE && is_in_pattern(recipe, i, view.elements)) {
    if (fabs(recipe.pattern.value) >= 0) {
      store(view.data, view.dtype, view.offset(i), recipe.pattern.value);
    } else {
      store_integer(view.data, view.dtype, view.offset(i), quiet_nan(view.dtype, (bits & 1) != 0));
    }
  } else if (recipe.distribution == Distribution::bits) {
    store_integer(view.data, view.dtype, view.offset(i), static_cast<std::int64_t>(bits));
  } else {
    store(view.data, view.dtype, view.offset(i), draw(recipe, bits, i));
  }
}

}  // namespace opgate::worker
