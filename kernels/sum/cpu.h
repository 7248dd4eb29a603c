#pragma once

#include "opgate/call.hpp"

namespace opgate::kernels::sum {

/// The sum of `count` elements of x, from element `first` on.
double sum_run(const Tensor& x, std::int64_t first, std::int64_t count);

}  // namespace opgate::kernels::sum
