// The sums of a matrix's columns. A block takes a strip of them, and shares its rows with other blocks where
// there are too few strips to fill the card.
#pragma once

#include "sum/block_sums.cuh"

namespace opgate::kernels::sum_axis {

inline constexpr int column_threads = 512;
/// Threads side by side in a strip, each with `width` columns. The rest of the block takes other rows.
inline constexpr int strip_lanes = 16;
inline constexpr int strip_rows = column_threads / strip_lanes;

/// Adds rows `first`, `first + step`, ... of `width` columns that start at `x` to `totals`.
template <class T, int width>
__device__ void add_rows(const T* x, std::int64_t rows, std::int64_t cols, std::int64_t first,
                         std::int64_t step, float* totals) {
#pragma unroll 1
  for (std::int64_t row = first; row < rows; row += step * sum::packs_in_flight) {
    Pack<T, width> loaded[sum::packs_in_flight];
    for (int i = 0; i < sum::packs_in_flight; ++i) {
      const std::int64_t next = row + i * step;
      loaded[i] = load_if(next < rows, reinterpret_cast<const Pack<T, width>*>(x + next * cols));
    }
    for (const auto& pack : loaded) {
      for (int j = 0; j < width; ++j) totals[j] += static_cast<float>(pack.values[j]);
    }
  }
}

/// Adds up the block's threads for each column of its strip. Thread i gets column i. Between two calls the
/// block must pass a barrier.
template <int width>
__device__ float strip_sum(const float (&totals)[width]) {
  __shared__ float of_thread[strip_rows][strip_lanes * width];
  float* own = &of_thread[threadIdx.x / strip_lanes][threadIdx.x % strip_lanes * width];
  for (int j = 0; j < width; ++j) own[j] = totals[j];
  __syncthreads();
  float total = 0;
  if (threadIdx.x >= strip_lanes * width) return total;
  for (const auto& row : of_thread) total += row[threadIdx.x];
  return total;
}

/// Block (strip, part). The last block of a strip sums the parts, which are a small matrix of their own.
template <class T, int width>
__global__ void __launch_bounds__(column_threads)
    sum_columns(const T* x, std::int64_t rows, std::int64_t cols, float* parts, unsigned* finished, T* out) {
  const std::int64_t strip = std::int64_t{blockIdx.x} * strip_lanes * width;
  const std::int64_t first_col = strip + threadIdx.x % strip_lanes * width;
  const int own_row = threadIdx.x / strip_lanes;
  float totals[width] = {};
  if (first_col < cols) {
    add_rows<T, width>(x + first_col, rows, cols, blockIdx.y * strip_rows + own_row, gridDim.y * strip_rows,
                       totals);
  }
  float total = strip_sum(totals);

  const std::int64_t col = strip + threadIdx.x;
  const bool has_column = threadIdx.x < strip_lanes * width && col < cols;
  if (gridDim.y > 1) {
    if (has_column) parts[blockIdx.y * cols + col] = total;
    if (!sum::is_last_block(&finished[blockIdx.x], gridDim.y)) return;
    constexpr int floats = width < Pack<float>::size ? width : Pack<float>::size;
    float of_parts[width] = {};
#pragma unroll
    for (int j = 0; j < width; j += floats) {
      if (first_col < cols)
        add_rows<float, floats>(parts + first_col + j, gridDim.y, cols, own_row, strip_rows, of_parts + j);
    }
    total = strip_sum(of_parts);
  }
  if (has_column) out[col] = static_cast<T>(total);
}

}  // namespace opgate::kernels::sum_axis
