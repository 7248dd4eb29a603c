// The PTX instructions of the fused kernel. All of them exist from Ampere on.
#pragma once

#include "common/warp.cuh"

namespace opgate::kernels::attention {

/// Four 8x8 matrices of 16-bit elements. Of each, a lane holds row lane / 4, columns 2 * (lane % 4) and the
/// next.
struct Fragment {
  std::uint32_t words[4];
};

/// A 16x8 matrix. A lane holds the same columns as in a Fragment: [0] and [1] of row lane / 4, and [2] and
/// [3] of the row 8 below.
using Accumulator = float[4];

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Starts to copy 16 bytes into shared memory, or to clear them, in which case `from` is not read.
__device__ inline void start_copy(void* to, const void* from, bool clear) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(clear ? 0 : 16)
               : "memory");
}

/// Waits for the copies of the whole block.
__device__ inline void finish_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

/// Lanes 8i to 8i + 7 each name one row of matrix i.
__device__ inline Fragment load_fragment(const void* row) {
  Fragment to;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to.words[0]), "=r"(to.words[1]), "=r"(to.words[2]), "=r"(to.words[3])
               : "r"(shared_address(row)));
  return to;
}

__device__ inline Fragment load_fragment_transposed(const void* row) {
  Fragment to;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to.words[0]), "=r"(to.words[1]), "=r"(to.words[2]), "=r"(to.words[3])
               : "r"(shared_address(row)));
  return to;
}

/// sum += a b, where a is 16x16 and b, which is 16x8, is the first or second `half` of its fragment.
template <class T>
__device__ void multiply_add(Accumulator& sum, const Fragment& a, const Fragment& b, int half) {
  mma_16x8x16<T>(sum, a.words, {b.words[2 * half], b.words[2 * half + 1]});
}

}  // namespace opgate::kernels::attention
