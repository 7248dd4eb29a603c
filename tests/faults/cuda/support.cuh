#pragma once

#include <cuda_runtime.h>

#include "planted.h"

namespace faults {

constexpr int threads = 256;

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline std::int64_t thread_count() {
  return std::int64_t{gridDim.x} * blockDim.x;
}

struct Plus {
  __device__ float operator()(float a, float b) const { return a + b; }
};

/// Every thread gets the result. Without `barriers` a step may read what the one before has yet to write.
template <class Combine>
__device__ float across_block(float value, Combine combine, bool barriers = true) {
  __shared__ volatile float values[threads];
  __syncthreads();
  values[threadIdx.x] = value;
  __syncthreads();
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) values[threadIdx.x] = combine(values[threadIdx.x], values[threadIdx.x + half]);
    if (barriers) __syncthreads();
  }
  return values[0];
}

}  // namespace faults
