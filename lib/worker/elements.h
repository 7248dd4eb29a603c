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
    inexact,  ///< finite outputs other than zero that differ from the reference
    outward,  ///< of those: +1 for each that is farther from zero, -1 for each that is nearer
    upward,
    unwritten,      ///< wrong outputs that hold the poison's bits
    poisoned,       ///< the same for integers, where those bits may be a wrong answer too
    not_finite,     ///< other outputs that are NaN or infinite where the reference is not the same
    lost,           ///< finite outputs where the reference is NaN or infinite
    far_off,        ///< small elements that have lost their value or their sign
    reference_nan,  ///< right where the output has them too
    overflows,      ///< references too large for the output's dtype
    sum_count
  };
  enum Maximum { largest_error, largest_scaled, last_unwritten, last_not_finite, maximum_count };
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

OPGATE_HD inline double expected_value(const opgate_expected& expected, std::int64_t i) {
  return expected.integers != nullptr ? static_cast<double>(expected.integers[i]) : expected.values[i];
}

/// The rows, the columns or the whole of a reference, as `count` lines of `length` values.
struct Lines {
  std::int64_t count = 1;
  std::int64_t length = 1;
  std::int64_t line_step = 0;
  std::int64_t value_step = 1;
  double* mean_squares = nullptr;  ///< one for each line

  static constexpr std::int64_t piece_length = 64;
  [[nodiscard]] OPGATE_HD std::int64_t pieces() const {
    return count * ((length + piece_length - 1) / piece_length);
  }
};

/// What the i-th piece adds to the mean square of its line, which is line i % count.
OPGATE_HD inline double mean_square_of_piece(const opgate_expected& expected, const Lines& lines,
                                             std::int64_t i) {
  const std::int64_t first = i / lines.count * Lines::piece_length;
  const std::int64_t start = i % lines.count * lines.line_step;
  double sum = 0;
  for (std::int64_t at = first; at < first + Lines::piece_length && at < lines.length; ++at) {
    const double value = expected_value(expected, start + at * lines.value_step);
    if (is_finite(value)) sum += value * value;
  }
  return sum / static_cast<double>(lines.length);
}

/// One output against its reference.
struct Comparison {
  View output;
  opgate_expected expected{};
  bool exact = false;  ///< the reference is rounded to the output's dtype first
  unsigned char poison = 0xFF;
  /// Without bounds from the operator, an error counts against the size of its reference or, where terms
  /// have cancelled, of the reference's row, column or whole. An error of `step` is always allowed.
  Lines rows;
  Lines columns;
  Lines whole;
  double step = 0;
};

OPGATE_HD inline bool holds_byte(const View& view, std::int64_t element, unsigned char byte) {
  const int size = size_of(view.dtype);
  const unsigned char* bytes = static_cast<const unsigned char*>(view.data) + view.offset(element) * size;
  for (int i = 0; i < size; ++i) {
    if (bytes[i] != byte) return false;
  }
  return true;
}

OPGATE_HD inline void count_unwritten_or_not_finite(const View& output, std::int64_t element,
                                                    unsigned char poison, Tally& tally) {
  if (holds_byte(output, element, poison)) {
    tally.sums[Tally::unwritten] += 1;
    tally.raise(Tally::last_unwritten, static_cast<double>(element));
  } else {
    tally.sums[Tally::not_finite] += 1;
    tally.raise(Tally::last_not_finite, static_cast<double>(element));
  }
}

/// The signed error of a floating element. It is 0 where the element is counted as a fault instead.
OPGATE_HD inline double floating_error(const Comparison& comparison, std::int64_t element, double reference,
                                       double rounded, Tally& tally) {
  const View& output = comparison.output;
  const double found = load(output.data, output.dtype, output.offset(element));
  const bool is_far = !(fabs(found - reference) <= fabs(found) / 2);
  if (is_finite(found) && is_finite(rounded) && !(is_far && holds_byte(output, element, comparison.poison))) {
    const double error = found - (comparison.exact ? rounded : reference);
    if (error != 0 && found != 0) {  // what underflows to zero always errs one way
      tally.sums[Tally::inexact] += 1;
      tally.sums[Tally::outward] += (error > 0) == (reference > 0) ? 1 : -1;
      tally.sums[Tally::upward] += error > 0 ? 1 : -1;
    }
    return error;
  }
  if (is_nan(reference)) tally.sums[Tally::reference_nan] += 1;
  if (is_finite(reference) && !is_finite(rounded)) {
    tally.sums[Tally::overflows] += 1;
  } else if (is_finite(found) && !holds_byte(output, element, comparison.poison)) {
    tally.sums[Tally::lost] += 1;
  } else if (is_nan(found) ? !is_nan(rounded) : found != rounded) {
    count_unwritten_or_not_finite(output, element, comparison.poison, tally);
  }
  return 0;
}

/// An element far below its neighbours' size passes its limit with any small value, so those that are off by
/// half are counted. Under a few roundoffs of the accumulator only the sign counts.
OPGATE_HD inline bool is_far_off(const View& output, std::int64_t element, double reference, double size) {
  const double found = load(output.data, output.dtype, output.offset(element));
  if (fabs(reference) > size * (output.dtype == Dtype::f64 ? 1e-14 : 1e-6))
    return fabs(found - reference) > fabs(reference) / 2;
  return fabs(reference) > size * 1e-13 && found * reference < 0;
}

/// Adds the i-th expected element to the tally.
OPGATE_HD inline void compare_element(const Comparison& comparison, std::int64_t i, Tally& tally) {
  const opgate_expected& expected = comparison.expected;
  const View& output = comparison.output;
  const std::int64_t length = expected.row_length;
  const std::int64_t element = expected.rows != nullptr ? expected.rows[i / length] * length + i % length : i;
  const double reference = expected_value(expected, i);
  double error = 0;
  if (expected.integers != nullptr) {
    const std::int64_t found = load_integer(output.data, output.dtype, output.offset(element));
    if (found != expected.integers[i]) error = fmax(1.0, fabs(static_cast<double>(found) - reference));
    if (error > 0 && holds_byte(output, element, comparison.poison)) tally.sums[Tally::poisoned] += 1;
  } else {
    const double rounded = round_to(output.dtype, reference);
    error = fabs(floating_error(comparison, element, reference, rounded, tally));
    // The sums of the reference describe the operator, so a wrong output must not change them.
    if (!is_finite(rounded)) return;
  }
  tally.sums[Tally::error_2] += error * error;
  tally.sums[Tally::error_4] += error * error * error * error;
  tally.sums[Tally::reference_2] += reference * reference;
  tally.sums[Tally::reference_4] += reference * reference * reference * reference;
  const bool flip = (digest_word(0, static_cast<std::uint64_t>(i)) >> 40 & 1) != 0;
  tally.sums[Tally::projection] += flip ? -reference : reference;
  tally.raise(Tally::largest_error, error);
  double bound = 0;
  if (expected.bounds != nullptr) {
    bound = expected.bounds[i];
  } else if (comparison.whole.mean_squares != nullptr) {
    const std::int64_t width = comparison.columns.count;
    const double around =
        fmax(comparison.rows.mean_squares[i / width], comparison.columns.mean_squares[i % width]);
    bound = fmax(fabs(reference), sqrt(fmax(around, *comparison.whole.mean_squares)));
    if (expected.integers == nullptr && fabs(reference) > 4 * comparison.step)
      tally.sums[Tally::far_off] += is_far_off(output, element, reference, bound) ? 1 : 0;
    error -= comparison.step;
  } else {
    return;
  }
  tally.sums[Tally::bound_2] += bound * bound;
  if (error > 0) tally.raise(Tally::largest_scaled, bound > 0 ? error / bound : HUGE_VAL);
}

/// Adds the i-th element of a tensor to reference_2 or, if it is NaN, to unwritten or not_finite.
OPGATE_HD inline void scan_element(const View& view, std::int64_t i, Tally& tally) {
  const double value = load(view.data, view.dtype, view.offset(i));
  if (is_finite(value)) {
    tally.sums[Tally::reference_2] += value * value;
  } else if (is_nan(value)) {
    count_unwritten_or_not_finite(view, i, 0xFF, tally);
  }
}

/// Sets the i-th slot of a strided tensor's span to `fresh` if no element lies there, and gives how many of
/// its bytes were not `old`. `axes` has the tensor's axes by falling stride, and counts slots as elements.
OPGATE_HD inline int sweep_gap(const View& axes, std::int64_t i, unsigned char old, unsigned char fresh) {
  std::int64_t rest = i;
  for (int axis = 0; axis < axes.ndim && rest / axes.strides[axis] < axes.shape[axis]; ++axis)
    rest %= axes.strides[axis];
  if (rest == 0) return 0;
  const int size = size_of(axes.dtype);
  unsigned char* bytes = static_cast<unsigned char*>(axes.data) + i * size;
  int changed = 0;
  for (int byte = 0; byte < size; ++byte) {
    changed += bytes[byte] != old ? 1 : 0;
    bytes[byte] = fresh;
  }
  return changed;
}

/// An output's rows, cut into `count` stretches of nearly equal length. A sample takes one row from each.
struct Stretches {
  std::int64_t rows = 1;
  std::int64_t count = 1;
  std::int64_t row_length = 1;

  [[nodiscard]] OPGATE_HD std::int64_t start(std::int64_t stretch) const {
    const std::int64_t longer = rows % count;  // this many stretches have one row more
    return stretch * (rows / count) + (stretch < longer ? stretch : longer);
  }
  [[nodiscard]] OPGATE_HD std::int64_t holding(std::int64_t row) const {
    const std::int64_t longer = rows % count;
    const std::int64_t after_longer = row - start(longer);
    return after_longer < 0 ? row / (rows / count + 1) : longer + after_longer / (rows / count);
  }
};

/// How far the i-th element lies from that of another output, as the bits of a float in the upper half, with
/// the place of its row in its stretch in the lower. So the largest key of a stretch names its worst row. It
/// is 0, and `stretch` is left alone, where the elements are equal.
OPGATE_HD inline std::uint64_t difference_key(const View& output, const void* other,
                                              const Stretches& stretches, std::int64_t i,
                                              std::int64_t& stretch) {
  const std::int64_t offset = output.offset(i);
  const double own = load(output.data, output.dtype, offset);
  const double others = load(other, output.dtype, offset);
  if (own == others || (is_nan(own) && is_nan(others))) return 0;
  const double distance = fabs(own - others);
  const auto size = static_cast<float>(is_nan(distance) ? 1e38 : fmin(fmax(distance, 1e-37), 1e38));
  const std::int64_t row = i / stretches.row_length;
  stretch = stretches.holding(row);
  return std::uint64_t{detail::same_bits<std::uint32_t>(size)} << 32 |
         static_cast<std::uint32_t>(row - stretches.start(stretch));
}

}  // namespace opgate::worker
