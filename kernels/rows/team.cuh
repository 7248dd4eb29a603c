// The threads that share one row: a warp (a block then holds several, along y), or a whole block.
#pragma once

#include "common/warp.cuh"

namespace opgate::kernels::rows {

/// Every member must call `sum` and `max`, and each gets the same bits back.
struct Team {
  __device__ static int rank() { return threadIdx.x; }
  __device__ static int size() { return blockDim.x; }

  template <class T>
  __device__ static T sum(T value) {
    return reduce(value, T(0), [](T a, T b) { return a + b; });
  }
  template <class T>
  __device__ static T max(T value) {
    return reduce(value, T(-INFINITY), [](T a, T b) { return fmax(a, b); });
  }

 private:
  template <class T, class Combine>
  __device__ static T reduce(T value, T neutral, Combine combine) {
    __shared__ T of_warp[warp_threads];
    value = warp_reduce(value, combine);
    if (size() == warp_threads) return value;
    const int lane = rank() % warp_threads;
    if (lane == 0) of_warp[rank() / warp_threads] = value;
    __syncthreads();
    value = lane < size() / warp_threads ? of_warp[lane] : neutral;
    __syncthreads();
    return warp_reduce(value, combine);
  }
};

}  // namespace opgate::kernels::rows
