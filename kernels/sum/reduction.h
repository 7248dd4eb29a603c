// What sum and sum_axis share: a whole vector is summed as a matrix of one row.
#pragma once

#include "common/limits.h"

namespace opgate::kernels::sum {

/// Output i is the sum over j < length of x[i * output_stride + j * term_stride].
struct Reduction {
  /// Of a call of sum, or of sum_axis.
  explicit Reduction(const Call& call);

  [[nodiscard]] OPGATE_HD double term(std::int64_t i, std::int64_t j) const {
    return x.at(i * output_stride + j * term_stride);
  }

  Tensor x;
  std::int64_t outputs = 1;
  std::int64_t length = 0;
  std::int64_t output_stride = 0;
  std::int64_t term_stride = 1;
};

/// Declares `x`, and `out` as its sums along `axis`, with their limits and probes. Gives `x`.
TensorSpec& plan_reduction(const Problem& problem, Plan& plan, const std::vector<std::int64_t>& shape,
                           int axis);

void reference(const Call& call, const std::vector<Expected>& outputs);

}  // namespace opgate::kernels::sum
