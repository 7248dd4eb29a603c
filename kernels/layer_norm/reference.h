#pragma once

#include "rows/accuracy.h"
#include "rows/norm.h"
#include "rows/reference.h"

namespace opgate::kernels::layer_norm {

class RowReference {
 public:
  explicit RowReference(const Call& call)
      : x_(call.tensor("x")),
        weight_(call.tensor("weight")),
        bias_(call.tensor("bias")),
        eps_(call.problem().number("eps")),
        sum_bound_(rows::worst_over_typical * rows::norm_sum_error(call.problem())) {}

  template <class Team>
  OPGATE_HD void operator()(Team /*team*/, std::int64_t row, double* values, double* bounds) const {
    const double mean = rows::row_mean<Team>(x_, row, [](double x) { return x; });
    const double mean_size = rows::row_mean<Team>(x_, row, [](double x) { return fabs(x); });
    const double variance =
        rows::row_mean<Team>(x_, row, [mean](double x) { return (x - mean) * (x - mean); });
    const double scale = 1 / sqrt(variance + eps_);
    rows::for_each_column<Team>(x_, row, [&](std::int64_t i, double x) {
      const double gain = scale * weight_.at(i);
      const double bias = bias_.at(i);
      values[i] = (x - mean) * gain + bias;
      // x - mean cancels, so its error follows the size of its operands and not its own.
      bounds[i] = sum_bound_ * (fabs(x) + mean_size) * fabs(gain) +
                  rows::rounding_bound(x_.dtype, fabs((x - mean) * gain) + fabs(bias));
    });
  }

 private:
  Tensor x_;
  Tensor weight_;
  Tensor bias_;
  double eps_;
  double sum_bound_;
};

}  // namespace opgate::kernels::layer_norm
