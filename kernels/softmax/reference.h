#pragma once

#include "rows/accuracy.h"
#include "rows/reference.h"

namespace opgate::kernels::softmax {

/// The typical relative error of a plain loop over a row's weights. They span so many powers of two that
/// the small ones are lost; among wide inputs, which crowd around zero, nearly all are small.
inline double sum_error(const Problem& problem) {
  const double lost_share = problem.inputs() == "wide" ? 1.0 / 4 : 1.0 / 64;
  return rows::loop_error(problem.dtype(), problem.integer("cols"), lost_share);
}

class RowReference {
 public:
  explicit RowReference(const Call& call) : x_(call.tensor("x")), sum_error_(sum_error(call.problem())) {}

  template <class Team>
  OPGATE_HD void operator()(Team /*team*/, std::int64_t row, double* values, double* bounds) const {
    double top = -HUGE_VAL;
    rows::for_each_column<Team>(x_, row, [&](std::int64_t, double x) { top = fmax(top, x); });
    top = Team::max(top);
    double sum = 0;
    rows::for_each_column<Team>(x_, row, [&](std::int64_t i, double x) { sum += values[i] = exp(x - top); });

    // Bounds follow the row's largest output: a tiny one may be off by many of its own roundoffs.
    const double largest = 1 / Team::sum(sum);
    const double bound =
        rows::worst_over_typical * sum_error_ * largest + rows::rounding_bound(x_.dtype, largest);
    rows::for_each_column<Team>(x_, row, [&](std::int64_t i, double) {
      values[i] *= largest;
      bounds[i] = bound;
    });
  }

 private:
  Tensor x_;
  double sum_error_;
};

}  // namespace opgate::kernels::softmax
