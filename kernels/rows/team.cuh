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

  /// The sum over the members of lower rank.
  __device__ static int sum_before(int value) {
    __shared__ int of_warp[warp_threads];
    const int lane = rank() % warp_threads;
    int up_to_here = value;
#pragma unroll
    for (int distance = 1; distance < warp_threads; distance *= 2) {
      const int below = __shfl_up_sync(whole_warp, up_to_here, distance);
      if (lane >= distance) up_to_here += below;
    }
    if (size() == warp_threads) return up_to_here - value;
    if (lane == warp_threads - 1) of_warp[rank() / warp_threads] = up_to_here;
    __syncthreads();
    const int earlier_warp = lane < rank() / warp_threads ? of_warp[lane] : 0;
    __syncthreads();
    return warp_reduce(earlier_warp, [](int a, int b) { return a + b; }) + up_to_here - value;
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
