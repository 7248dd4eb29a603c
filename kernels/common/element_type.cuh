// From a dtype to the type that a kernel is compiled for.
#pragma once

#include "common/cuda_support.h"

namespace opgate::kernels {

/// Calls `function` with a value of the dtype's C++ type.
template <class Function>
auto with_element_type(Dtype dtype, Function function) {
  switch (dtype) {
    case Dtype::f32:
      return function(float{});
    case Dtype::f16:
      return function(__half{});
    case Dtype::bf16:
      return function(__nv_bfloat16{});
    default:
      throw Unsupported(std::string("there is no kernel for ") + dtype_name(dtype));
  }
}

}  // namespace opgate::kernels
