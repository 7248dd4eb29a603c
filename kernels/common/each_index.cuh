// Plain loops on the GPU, for references and inputs.
#pragma once

#include "common/cuda_support.h"

namespace opgate::kernels {

template <class Function>
__global__ void each_index_kernel(std::int64_t count, const __grid_constant__ Function function) {
  const std::int64_t step = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step)
    function(i);
}

/// Queues function(i) for every i below `count` on the call's stream.
template <class Function>
void for_each_index(const Call& call, std::int64_t count, const Function& function) {
  constexpr int threads = 128;
  const std::int64_t blocks = std::clamp<std::int64_t>(ceil_div(count, threads), 1, 1 << 16);
  each_index_kernel<<<blocks, threads, 0, call.stream()>>>(count, function);
  check_launch("each_index_kernel");
}

/// For doubles that are not negative, which order as their bits do.
__device__ inline void raise_to(double* maximum, double value) {
  if (value > *maximum) atomicMax(reinterpret_cast<long long*>(maximum), __double_as_longlong(value));
}

}  // namespace opgate::kernels
