#pragma once

#include "rows/accuracy.h"
#include "rows/reference.h"

namespace opgate::kernels::softmax {

/// Scores under the -10000 that often stands in for -inf, and that f16 still holds when scaled by log2(e).
inline constexpr const char* lowest_probe = "lowest";
inline constexpr double lowest_score = -30000;

/// Scores lie so far apart that no number but a row's own maximum keeps exp in range.
inline constexpr const char* spread_probe = "spread";
inline constexpr double spread_sigma = 2000;

inline double accumulator_roundoff(Dtype dtype) {
  return unit_roundoff(dtype == Dtype::f64 ? Dtype::f64 : Dtype::f32);
}

/// The typical relative error of a plain loop over a row's weights. They span so many powers of two that
/// the small ones are lost; among wide inputs, which crowd around zero, nearly all are small.
inline double sum_error(const Problem& problem) {
  const double lost_share = problem.inputs() == "wide" ? 1.0 / 4 : 1.0 / 64;
  // A kernel may scale its scores before it subtracts their maximum, which rounds them at their full size.
  const double scaling = problem.inputs() == lowest_probe   ? -lowest_score
                         : problem.inputs() == spread_probe ? 6 * spread_sigma
                                                            : 0;
  return rows::loop_error(problem.dtype(), problem.integer("cols"), lost_share) +
         scaling * accumulator_roundoff(problem.dtype());
}

class RowReference {
 public:
  explicit RowReference(const Call& call)
      : x_(call.tensor("x")),
        sum_error_(sum_error(call.problem())),
        u_accumulator_(accumulator_roundoff(x_.dtype)) {}

  template <class Team>
  OPGATE_HD void operator()(Team /*team*/, std::int64_t row, double* values, double* bounds) const {
    double top = -HUGE_VAL;
    rows::for_each_column<Team>(x_, row, [&](std::int64_t, double x) { top = fmax(top, x); });
    top = Team::max(top);
    double sum = 0;
    rows::for_each_column<Team>(x_, row, [&](std::int64_t i, double x) { sum += values[i] = exp(x - top); });

    const double largest = 1 / Team::sum(sum);
    const double log_largest = log(largest);
    const double sum_share = rows::worst_over_typical * sum_error_;
    const double widest = sum_share * largest + rows::rounding_bound(x_.dtype, largest);
    rows::for_each_column<Team>(x_, row, [&](std::int64_t i, double x) {
      const double value = values[i] *= largest;
      // An error in an exponent is a relative error in its power. A kernel may round the scores in its
      // accumulator, and their difference, or the logarithm of the output, in the dtype.
      const double exponent_error =
          4 * u_accumulator_ * (fabs(x) + fabs(top)) + 2 * unit_roundoff(x_.dtype) * (top - x - log_largest);
      const double own = value > 0 ? (sum_share + exponent_error) * value : 0;
      // A weight may be rounded among the subnormals before the output is.
      const double underflow = fmax(rows::subnormal_step(x_.dtype), least_power);
      bounds[i] = fmin(own + rows::rounding_bound(x_.dtype, value) + underflow, widest);
    });
  }

 private:
  /// A fast exp clamps its argument, and so gives a tiny power in place of zero.
  static constexpr double least_power = 0x1p-100;

  Tensor x_;
  double sum_error_;
  double u_accumulator_;
};

}  // namespace opgate::kernels::softmax
