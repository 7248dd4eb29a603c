#pragma once

#include "rows/accuracy.h"
#include "rows/norm.h"
#include "rows/reference.h"

namespace opgate::kernels::rms_norm {

class RowReference {
 public:
  explicit RowReference(const Call& call)
      : x_(call.tensor("x")),
        weight_(call.tensor("weight")),
        eps_(call.problem().number("eps")),
        sum_bound_(rows::worst_over_typical * rows::norm_sum_error(call.problem())) {}

  template <class Team>
  OPGATE_HD void operator()(Team /*team*/, std::int64_t row, double* values, double* bounds) const {
    const double scale = 1 / sqrt(rows::row_mean<Team>(x_, row, [](double x) { return x * x; }) + eps_);
    rows::for_each_column<Team>(x_, row, [&](std::int64_t i, double x) {
      // Nothing cancels here, so each output can be held to its own size.
      values[i] = x * scale * weight_.at(i);
      bounds[i] = sum_bound_ * fabs(values[i]) + rows::rounding_bound(x_.dtype, fabs(values[i]));
    });
  }

 private:
  Tensor x_;
  Tensor weight_;
  double eps_;
  double sum_bound_;
};

}  // namespace opgate::kernels::rms_norm
