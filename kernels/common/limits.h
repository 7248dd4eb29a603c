// Limits on parameters, and on the error of sums and products. docs/operators.md gives the reasons.
#pragma once

#include "opgate/operator.hpp"

namespace opgate::kernels {

/// An integer parameter that must be at least 1.
std::int64_t positive(const Problem& problem, std::string_view name);
/// An integer parameter that must lie from `least` to `most`.
std::int64_t within(const Problem& problem, std::string_view name, std::int64_t least, std::int64_t most);
/// The option `offset`: how many elements past an aligned address the tensors start.
std::int64_t misalignment(const Problem& problem);

OPGATE_HD inline std::int64_t ceil_div(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}

/// How far a sum may be off: for the roundings on the way, and for the last one.
OPGATE_HD inline double sum_bound(double u_accumulator, double u_output, double reference, double abs_sum,
                                  double square_sum) {
  return 16 * u_accumulator * abs_sum + 8 * u_output * fmax(fabs(reference), sqrt(square_sum));
}

/// What a reference keeps of the terms of one sum.
struct Terms {
  double sum = 0;
  double abs_sum = 0;
  double square_sum = 0;

  OPGATE_HD void add(double term) { add({term, fabs(term), term * term}); }
  OPGATE_HD void add(const Terms& more) {
    sum += more.sum;
    abs_sum += more.abs_sum;
    square_sum += more.square_sum;
  }
};

/// The arithmetic that a dtype promises for sums of `count` terms.
struct Summation {
  Summation(Dtype input_dtype, std::int64_t count);

  /// Sets the output's limits and its drift floor.
  void limit(TensorSpec& output) const;

  /// Writes element `i` of a reference.
  OPGATE_HD void expect(const Expected& expected, std::int64_t i, const Terms& terms) const {
    // Where terms do not cancel, the running total is large throughout, and its roundings add up to more than
    // sum_bound allows. Terms that are centred on zero never reach this.
    const double carried = fmax(terms.abs_sum, root_count * fabs(terms.sum) / 8);
    expected.values[i] = terms.sum;
    expected.bounds[i] = sum_bound(u_accumulator, u_output, terms.sum, carried, terms.square_sum) + underflow;
  }

  Dtype dtype;
  Dtype output_dtype;  ///< bf16 for 8-bit floats, else the dtype itself
  double u_accumulator;
  double u_output;
  double underflow;  ///< the output's smallest step
  double root_count;
};

/// Every operator's probe with NaN in its inputs, which must reach the outputs that depend on it and no
/// others. The first row of the output always holds one, since that is the row that every sample includes.
inline constexpr const char* nan_probe = "nan";

/// The exact probe of sums and products: zeros, with some values of ±1, the first and the last among them.
inline constexpr const char* signs_probe = "signs";
/// How many values of ±1 leave every partial sum exact in this dtype.
double exact_sign_count(Dtype output);

/// Fills an input as the case asks, narrowed until a sum of `count` terms fits the output's dtype.
/// A term is the product of `factors` inputs (1 or 2).
void fill_to_fit(TensorSpec& input, const Problem& problem, std::int64_t count, int factors);

}  // namespace opgate::kernels
