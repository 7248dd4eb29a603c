// Elements on a GPU: conversions, and the 16-byte packs in which they travel.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>

#include "common/element_type.cuh"

namespace opgate::kernels::rows {

inline constexpr float log2_e = 1.4426950408889634F;

/// One instruction, good to 2 ulp. exp2f spends three more on results under 2^-126, which no weight needs.
__device__ inline float quick_exp2(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

/// Two values, rounded to a 16-bit type, in one register.
template <class T>
__device__ std::uint32_t round_pair(float low, float high) {
  if constexpr (std::is_same_v<T, __half>) {
    return detail::same_bits<std::uint32_t>(__floats2half2_rn(low, high));
  } else {
    return detail::same_bits<std::uint32_t>(__floats2bfloat162_rn(low, high));
  }
}

template <class T>
struct alignas(16) Pack {
  static constexpr int width = 16 / sizeof(T);
  std::uint32_t words[4];

  __device__ static Pack load(const T* from) {
    return detail::same_bits<Pack>(__ldg(reinterpret_cast<const uint4*>(from)));
  }

  /// The pack that starts `skew` elements past the aligned address `from`. Unless the skew is 0, it reads
  /// two.
  __device__ static Pack load_skewed(const T* from, int skew) {
    const Pack low = load(from);
    if (skew == 0) return low;
    const Pack high = load(from + width);
    std::uint32_t both[8] = {low.words[0],  low.words[1],  low.words[2],  low.words[3],
                             high.words[0], high.words[1], high.words[2], high.words[3]};
    // Shifting by each bit of the distance in turn keeps every index constant, and so the words in registers.
    const int bytes = skew * sizeof(T);
#pragma unroll
    for (int i = 0; i < 6; ++i) both[i] = (bytes & 8) != 0 ? both[i + 2] : both[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) both[i] = (bytes & 4) != 0 ? both[i + 1] : both[i];
    Pack pack;
#pragma unroll
    for (int i = 0; i < 4; ++i) pack.words[i] = __funnelshift_r(both[i], both[i + 1], (bytes & 2) * 8);
    return pack;
  }

  /// The pack of `function` applied to the elements of `packs`, position by position.
  template <class Function, class... Packs>
  __device__ static Pack map(Function function, const Packs&... packs) {
    Pack result;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if constexpr (width == 4) {
        result.words[i] = __float_as_uint(function(packs[i]...));
      } else {
        result.words[i] = round_pair<T>(function(packs[2 * i]...), function(packs[2 * i + 1]...));
      }
    }
    return result;
  }

  template <class Function>
  __device__ float fold(float total, Function function) const {
#pragma unroll
    for (int i = 0; i < width; ++i) total = function(total, (*this)[i]);
    return total;
  }

  __device__ void store(T* to) const { *reinterpret_cast<uint4*>(to) = detail::same_bits<uint4>(*this); }

  __device__ float operator[](int i) const {
    if constexpr (width == 4) {
      return __uint_as_float(words[i]);
    } else if constexpr (std::is_same_v<T, __half>) {
      const auto pair = detail::same_bits<__half2>(words[i / 2]);
      return i % 2 == 0 ? __low2float(pair) : __high2float(pair);
    } else {
      return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xFFFF0000U);
    }
  }
};

}  // namespace opgate::kernels::rows
