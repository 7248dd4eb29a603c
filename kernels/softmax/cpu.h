#pragma once

#include <cstdint>

namespace opgate::kernels::softmax {

/// `out` may be `x`.
void softmax_row(const float* x, float* out, std::int64_t count);

}  // namespace opgate::kernels::softmax
