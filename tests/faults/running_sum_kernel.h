// One row of a running sum in f32, for the host and for a GPU.
#pragma once

#include "planted.h"

namespace faults {

enum class RunningFlaw { none, into_padding, wrong_row };

OPGATE_HD inline void sum_along_row(const Tensor& x, const Tensor& out, std::int64_t row, RunningFlaw flaw) {
  // The last row has no padding after it, and stays within the tensor.
  const bool overruns = flaw == RunningFlaw::into_padding && row + 1 < x.shape[0];
  float total = flaw == RunningFlaw::wrong_row && row == unsampled_row ? 1 : 0;
  for (std::int64_t i = 0; i < (overruns ? out.strides[0] : out.shape[1]); ++i) {
    total += x.data<float>()[row * x.strides[0] + i];
    out.data<float>()[row * out.strides[0] + i] = total;
  }
}

}  // namespace faults
