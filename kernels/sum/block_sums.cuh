// The steps of a sum on a GPU: within a thread, within a block, and across blocks. Their order is fixed, so
// repeats agree bit for bit.
#pragma once

#include "common/packs.cuh"
#include "common/warp.cuh"

namespace opgate::kernels::sum {

/// How many loads a thread has in flight.
inline constexpr int packs_in_flight = 4;

template <class T>
__device__ float pack_sum(const Pack<T>& pack) {
  float total = 0;
  for (const T value : pack.values) total += static_cast<float>(value);
  return total;
}

/// This thread's share of x, where `blocks` blocks take its tiles in turn. A block is at least 16 wide.
template <class T>
__device__ float thread_sum(const T* x, const PackedRange<T>& range, unsigned block, unsigned blocks) {
  const auto* packs = reinterpret_cast<const Pack<T>*>(x + range.head);
  const std::int64_t tile = blockDim.x * packs_in_flight;
  const bool has_loose = block == 0 && threadIdx.x < range.loose;
  const T loose = load_if(has_loose, x + range.loose_element(threadIdx.x));
  float total = 0;
#pragma unroll 1
  for (std::int64_t first = block * tile + threadIdx.x; first < range.packs; first += blocks * tile) {
    Pack<T> loaded[packs_in_flight];
    for (int i = 0; i < packs_in_flight; ++i) {
      const std::int64_t pack = first + i * blockDim.x;
      loaded[i] = load_if(pack < range.packs, packs + pack);
    }
    float step = 0;
    for (const Pack<T>& pack : loaded) step += pack_sum(pack);
    total += step;
  }
  return total + static_cast<float>(loose);
}

/// The result is thread 0's. Between two calls the block must pass a barrier.
__device__ inline float block_sum(float value) {
  __shared__ float of_warp[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return threadIdx.x < 32 ? warp_sum(threadIdx.x < blockDim.x / 32 ? of_warp[threadIdx.x] : 0) : 0;
}

/// True in the last of `blocks` blocks to get here, which then sees what all of them wrote. The counter wraps
/// back to zero, so no call has to clear it: a memset would take as long as a small sum.
__device__ inline bool is_last_block(unsigned* arrivals, unsigned blocks) {
  __syncthreads();
  unsigned before = 0;
  if (threadIdx.x == 0) {
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(arrivals), "r"(blocks - 1)
                 : "memory");
  }
  return __syncthreads_or(threadIdx.x == 0 && before == blocks - 1) != 0;
}

}  // namespace opgate::kernels::sum
