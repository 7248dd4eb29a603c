// gemm for a small output and a long sum. Blocks share out the depth of each tile, and a second kernel adds
// their parts in a fixed order.
#pragma once

#include "gemm/warp_tile.cuh"

namespace opgate::kernels::gemm {

inline constexpr int split_warps = 8;
inline constexpr int split_threads = 32 * split_warps;
inline constexpr int block_depth = split_warps * warp_tile;
/// A tile is handled in runs of four columns: one for each thread of a block.
inline constexpr int runs_in_row = warp_tile / 4;
inline constexpr int runs_in_tile = warp_tile * runs_in_row;
static_assert(runs_in_tile == split_threads);

inline constexpr int most_splits = 128;
/// Of all tiles together.
inline constexpr int most_parts = 4096;

__device__ inline float4 operator+(float4 a, float4 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

/// Where a run of this block's tile lies in the output.
struct Run {
  __device__ explicit Run(int run)
      : row(blockIdx.z * warp_tile + run / runs_in_row),
        col(blockIdx.y * warp_tile + run % runs_in_row * 4) {}

  __device__ bool is_in(const Product& product) const { return row < product.m && col < product.n; }

  template <class T>
  __device__ void store(const Product& product, float4 sums) const {
    const float values[4] = {sums.x, sums.y, sums.z, sums.w};
    T* out = static_cast<T*>(product.out) + row * product.n + col;
    for (int j = 0; j < 4; ++j) {
      if (col + j < product.n) out[j] = static_cast<T>(values[j]);
    }
  }

  int row;
  int col;
};

/// Where the parts of this block's tile start.
__device__ inline int first_of_tile(int splits) {
  return (blockIdx.z * gridDim.y + blockIdx.y) * splits * runs_in_tile;
}

/// Adds the tiles of a block's warps. Thread i gets run i.
template <class T>
__device__ float4 add_warps(const WarpTile<T>& own) {
  __shared__ float4 tiles[split_warps][warp_tile][runs_in_row + 1];  // padded against bank conflicts
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    tiles[threadIdx.x / 32][lane / 4 + 8 * (i / 2)][lane % 4 * 2 + i % 2] = own.four(i / 2, i % 2);
  }
  __syncthreads();
  float4 total = {};
  for (const auto& tile : tiles) total = total + tile[threadIdx.x / runs_in_row][threadIdx.x % runs_in_row];
  return total;
}

/// Block (split, column of tiles, row of tiles). Each warp loads `in_flight` steps before it multiplies any.
template <class T, bool aligned, int in_flight>
__global__ void __launch_bounds__(split_threads, 1) split_k(Product product, float4* parts) {
  const int lane = threadIdx.x % 32;
  const int row = blockIdx.z * warp_tile + lane / 4;
  const int col = blockIdx.y * warp_tile + lane / 4 * 4;
  const int stride = gridDim.x * block_depth;
  WarpTile<T> sums;
#pragma unroll 1
  for (std::int64_t first = blockIdx.x * block_depth + threadIdx.x / 32 * warp_tile; first < product.k;
       first += stride * in_flight) {
    Step steps[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const std::int64_t depth = first + i * stride + lane % 4 * 8;
      steps[i] =
          aligned ? load_aligned_step(product, row, col, depth) : load_any_step(product, row, col, depth);
    }
#pragma unroll
    for (const Step& step : steps) sums.add(step);
  }

  const float4 total = add_warps(sums);
  const Run run(threadIdx.x);
  if (!run.is_in(product)) return;
  if (gridDim.x == 1) return run.store<T>(product, total);
  parts[first_of_tile(gridDim.x) + blockIdx.x * runs_in_tile + threadIdx.x] = total;
}

/// A warp for each run.
template <class T>
__global__ void split_k_join(Product product, const float4* parts, int splits) {
  const int lane = threadIdx.x % 32;
  const int index = blockIdx.x * split_warps + threadIdx.x / 32;
  const Run run(index);
  if (!run.is_in(product)) return;
  float4 loaded[most_splits / 32];
  for (int i = 0; i < most_splits / 32; ++i) {
    const int split = lane + 32 * i;
    loaded[i] = load_if(split < splits, parts + first_of_tile(splits) + split * runs_in_tile + index);
  }
  float4 total = {};
  for (const float4& part : loaded) total = total + part;
  total = {warp_sum(total.x), warp_sum(total.y), warp_sum(total.z), warp_sum(total.w)};
  if (lane == 0) run.store<T>(product, total);
}

}  // namespace opgate::kernels::gemm
