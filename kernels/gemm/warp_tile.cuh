// A warp's 32×32 tile of a 16-bit product, fed to the tensor cores straight from global memory.
//
// A product does not care in which order its depth is summed, nor in which order its columns are numbered.
// Both are chosen so that what a lane has to hand to `mma` is what it can read with a few wide loads. A lane
// is (group, quarter) = (lane / 4, lane % 4). In a step of 32 deep it holds depths 8·quarter to 8·quarter + 7
// of a's rows group + 8·i, and of b's columns 4·group to 4·group + 3.
#pragma once

#include "common/packs.cuh"
#include "common/warp.cuh"
#include "gemm/product.h"

namespace opgate::kernels::gemm {

inline constexpr int warp_tile = 32;

/// A lane's operands for one step, as pairs of 16-bit values.
struct Step {
  using OfRow = Pack<std::uint32_t, 4>;    ///< eight depths
  using OfDepth = Pack<std::uint32_t, 2>;  ///< four columns
  OfRow a[4];
  OfDepth b[8];
};

/// Whether load_aligned_step applies.
inline bool has_aligned_rows(const Product& product) {
  return !product.a_transposed && !product.b_transposed && product.k % 8 == 0 && product.n % 4 == 0;
}

/// `row`, `col` and `depth` are the lane's first. What lies past an edge counts as zero.
__device__ inline Step load_aligned_step(const Product& product, std::int64_t row, std::int64_t col,
                                         std::int64_t depth) {
  const auto* a = static_cast<const std::uint16_t*>(product.a) + row * product.k + depth;
  const auto* b = static_cast<const std::uint16_t*>(product.b) + depth * product.n + col;
  Step step;
  for (int i = 0; i < 4; ++i) {
    const bool inside = depth < product.k && row + 8 * i < product.m;
    step.a[i] = load_if(inside, reinterpret_cast<const Step::OfRow*>(a + 8 * i * product.k));
  }
  for (int d = 0; d < 8; ++d) {
    const bool inside = depth < product.k && col < product.n;
    step.b[d] = load_if(inside, reinterpret_cast<const Step::OfDepth*>(b + d * product.n));
  }
  return step;
}

/// The same for any sizes and layouts, an element at a time.
__device__ inline Step load_any_step(const Product& product, std::int64_t row, std::int64_t col,
                                     std::int64_t depth) {
  const auto* a = static_cast<const std::uint16_t*>(product.a);
  const auto* b = static_cast<const std::uint16_t*>(product.b);
  Step step = {};
#pragma unroll
  for (int d = 0; d < 8; ++d) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const bool within = depth + d < product.k;
      const std::uint32_t of_a =
          load_if(within && row + 8 * i < product.m, a + product.a_offset(row + 8 * i, depth + d));
      const std::uint32_t of_b =
          load_if(within && col + i < product.n, b + product.b_offset(0, depth + d, col + i));
      step.a[i].values[d / 2] |= of_a << (d % 2 * 16);
      step.b[d].values[i / 2] |= of_b << (i % 2 * 16);
    }
  }
  return step;
}

template <class T>
struct WarpTile {
  __device__ void add(const Step& step) {
#pragma unroll
    for (int pair = 0; pair < 4; pair += 2) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const std::uint32_t b[2] = {column_pair(step, pair, j), column_pair(step, pair + 1, j)};
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          const auto& upper = step.a[2 * half].values;
          const auto& lower = step.a[2 * half + 1].values;
          mma_16x8x16<T>(sums[half][j], {upper[pair], lower[pair], upper[pair + 1], lower[pair + 1]}, b);
        }
      }
    }
  }

  /// Row group + 8·i of the tile, columns 8·quarter + 4·side and the next three.
  __device__ float4 four(int i, int side) const {
    const int at = i % 2 * 2 + side;
    return {sums[i / 2][0][at], sums[i / 2][1][at], sums[i / 2][2][at], sums[i / 2][3][at]};
  }

  /// Two depths of the lane's column j.
  __device__ static std::uint32_t column_pair(const Step& step, int pair, int j) {
    return __byte_perm(step.b[2 * pair].values[j / 2], step.b[2 * pair + 1].values[j / 2],
                       j % 2 == 0 ? 0x5410 : 0x7632);
  }

  float sums[2][4][4] = {};
};

}  // namespace opgate::kernels::gemm
