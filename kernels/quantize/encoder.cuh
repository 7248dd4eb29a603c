// Reads eight values of a row, and writes their codes and their block's scale.
#pragma once

#include <cuda_fp8.h>

#include "common/packs.cuh"
#include "opgate/block_scaled.hpp"

namespace opgate::kernels::quantize {

/// `aligned` says that every row starts at a multiple of eight elements.
template <class T, bool aligned>
struct Encoder {
  using Values = Octet<T>;

  /// Zeros beyond the matrix.
  template <bool last_use = false>
  __device__ Values load(std::int64_t row, std::int64_t col, bool wanted = true) const {
    wanted = wanted && row < height;
    const T* from = x + row * width + col;
    if constexpr (aligned) {
      return Values::template load<last_use>(wanted && col < width, from);
    } else {
      Values values;
#pragma unroll
      for (int i = 0; i < Values::size; ++i)
        values.packs[i / Pack<T>::size].values[i % Pack<T>::size] =
            load_if(wanted && col + i < width, from + i);
      return values;
    }
  }

  __device__ static float largest_in(const Values& values) {
    float largest = 0;
#pragma unroll
    for (int i = 0; i < Values::size; ++i) largest = fmaxf(largest, fabsf(values[i]));
    return largest;
  }

  /// The same without widening 16-bit values, after which the compiler would keep them in twice the
  /// registers. It made the kernel for tiles 12% slower.
  __device__ static float largest_in_packed(const Values& values) {
    if constexpr (sizeof(T) == 2) {
      std::conditional_t<std::is_same_v<T, __half>, __half2, __nv_bfloat162> pairs[4];
      memcpy(static_cast<void*>(pairs), &values, sizeof pairs);
      const auto largest = __hmax2(__hmax2(__habs2(pairs[0]), __habs2(pairs[1])),
                                   __hmax2(__habs2(pairs[2]), __habs2(pairs[3])));
      return fmaxf(0, __hmax(largest.x, largest.y));
    } else {
      return largest_in(values);
    }
  }

  /// Gives the reciprocal of the scale of a block with this largest magnitude, and writes the scale if asked.
  __device__ float scale_for(float largest, std::int64_t index, bool write) const {
    const bool is_fp4 = format.values == Dtype::f4e2m1;
    if (format.scales == Dtype::f8e8m0) {
      const int code = max((__float_as_int(largest) >> 23) - (is_fp4 ? 2 : 8), 0);
      if (write) static_cast<std::uint8_t*>(scales)[index] = static_cast<std::uint8_t>(code);
      return __int_as_float((254 - code) << 23);
    }
    float scale = largest * (is_fp4 ? 1.0F / 6 : 1.0F / 448);
    if (format.scales == Dtype::f8e4m3) {
      const __nv_fp8_e4m3 rounded(scale);
      if (write) static_cast<__nv_fp8_e4m3*>(scales)[index] = rounded;
      scale = static_cast<float>(rounded);
      return scale > 0 ? __fdividef(1, scale) : 0;
    }
    scale = fmaxf(scale, 0x1p-126F);  // so that the reciprocal is finite
    if (write) static_cast<float*>(scales)[index] = scale;
    return __fdividef(1, scale);
  }

  __device__ void store(std::int64_t row, std::int64_t col, const Values& values, float inverse) const {
    if (row >= height || col >= width) return;
    const bool is_fp4 = format.values == Dtype::f4e2m1;
    const std::int64_t first = row * width + col;
    const std::uint64_t codes = is_fp4 ? to_e2m1(values, inverse) : to_e4m3(values, inverse);
    if constexpr (!aligned) {
      const int in_byte = is_fp4 ? 2 : 1;
      for (int i = 0; i < Values::size && col + i < width; i += in_byte)
        out[(first + i) / in_byte] = static_cast<std::uint8_t>(codes >> (i / in_byte * 8));
    } else if (is_fp4) {
      *reinterpret_cast<std::uint32_t*>(out + (first >> 1)) = static_cast<std::uint32_t>(codes);
    } else {
      *reinterpret_cast<std::uint64_t*>(out + first) = codes;
    }
  }

  __device__ static std::uint64_t to_e4m3(const Values& values, float inverse) {
    std::uint64_t codes = 0;
#pragma unroll
    for (int i = 0; i < Values::size; i += 2) {
      const float2 pair{values[i] * inverse, values[i + 1] * inverse};
      codes |= std::uint64_t{__nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, __NV_E4M3)} << 8 * i;
    }
    return codes;
  }

  /// Cards before Blackwell have no instruction for it. A magnitude's code is the least of three lines and of
  /// 7, rounded to even. Adding 2^23 does that rounding, and leaves the code in the lowest bits.
  __device__ static std::uint32_t to_e2m1(const Values& values, float inverse) {
    constexpr float whole = 0x1p23F;
    std::uint32_t codes = 0;
#pragma unroll
    for (int i = Values::size - 1; i >= 0; --i) {
      const float size = fabsf(values[i]) * inverse;
      const float code = fminf(fminf(fmaf(size, 2, whole), size + (whole + 2)),
                               fminf(fmaf(size, 0.5F, whole + 4), whole + 7));
      codes = __funnelshift_l(__float_as_uint(values[i]), codes, 1);  // the sign
      codes = codes * 8 + (__float_as_uint(code) - __float_as_uint(whole));
    }
    return codes;
  }

  const T* x;
  std::uint8_t* out;
  void* scales;
  std::int64_t height;
  std::int64_t width;
  BlockFormat format;
};

}  // namespace opgate::kernels::quantize
