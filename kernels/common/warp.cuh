// What the lanes of a warp do together.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace opgate::kernels {

inline constexpr int warp_threads = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

/// Combines the values of each `lanes` neighbouring lanes, all of which get the result.
template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine, int lanes = warp_threads) {
#pragma unroll
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  return value;
}

__device__ inline float warp_sum(float value, int lanes = warp_threads) {
  return warp_reduce(value, [](float a, float b) { return a + b; }, lanes);
}

__device__ inline float warp_max(float value, int lanes = warp_threads) {
  return warp_reduce(value, [](float a, float b) { return fmaxf(a, b); }, lanes);
}

/// sums += a b on the tensor cores of Ampere or later, where a is 16x16 and b is 16x8, of f16 or bf16.
template <class T>
__device__ void mma_16x8x16(float (&sums)[4], const std::uint32_t (&a)[4], const std::uint32_t (&b)[2]) {
#define OPGATE_MMA(type)                                                     \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, __half>) {
    OPGATE_MMA("f16");
  } else {
    OPGATE_MMA("bf16");
  }
#endif
#undef OPGATE_MMA
}

}  // namespace opgate::kernels
