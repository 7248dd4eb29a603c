// A tensor in a device's memory. The GPU's kernels use it too, so it keeps to C++17.
#pragma once

#include "opgate/dtype.hpp"
#include "opgate/opgate.h"

namespace opgate::worker {

struct View {
  void* data = nullptr;
  Dtype dtype = Dtype::f32;
  int ndim = 0;
  bool dense = true;  ///< row-major, without gaps
  std::int64_t elements = 0;
  std::int64_t shape[OPGATE_MAX_DIMS] = {};
  std::int64_t strides[OPGATE_MAX_DIMS] = {};

  /// Where the i-th element in row-major order lies.
  [[nodiscard]] OPGATE_HD std::int64_t offset(std::int64_t i) const {
    if (dense) return i;
    std::int64_t at = 0;
    for (int axis = ndim - 1; axis >= 0; --axis) {
      at += i % shape[axis] * strides[axis];
      i /= shape[axis];
    }
    return at;
  }
};

}  // namespace opgate::worker
