// The reference of vector_add, for the host and for a GPU.
#pragma once

#include "common/limits.h"

namespace opgate::kernels::vector_add {

struct AddReference {
  AddReference(const Call& call, const Expected& output)
      : a(call.tensor("a")), b(call.tensor("b")), summation(a.dtype, 2), expected(output) {}

  OPGATE_HD void compute(std::int64_t i) const {
    const std::int64_t element = expected.element(i);
    const double sum = a.at(element) + b.at(element);
    expected.values[i] = sum;
    // The sum is rounded once, so its error follows its own size however much the two terms cancel.
    expected.bounds[i] = 4 * summation.u_output * fabs(sum) + summation.underflow;
  }

  Tensor a;
  Tensor b;
  Summation summation;
  Expected expected;
};

}  // namespace opgate::kernels::vector_add
