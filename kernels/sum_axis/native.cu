// sum_axis in one launch.
#include "common/registry.h"
#include "sum/block_sums.cuh"

namespace opgate::kernels::sum_axis {

constexpr int column_threads = 512;
/// Threads side by side in a strip of columns. The rest of the block takes other rows.
constexpr int strip_lanes = 16;
constexpr int strip_rows = column_threads / strip_lanes;
/// Rows are split among blocks only until there are about this many.
constexpr int enough_blocks = 256;

__device__ unsigned finished_parts[enough_blocks] = {};

template <class T>
__global__ void sum_rows(const T* __restrict__ x, std::int64_t cols, T* out) {
  const T* row = x + blockIdx.x * cols;
  const float total = sum::block_sum(sum::thread_sum(row, PackedRange<T>(row, cols), 0, 1));
  if (threadIdx.x == 0) out[blockIdx.x] = static_cast<T>(total);
}

/// Adds up the block's threads for each column of its strip. Thread i gets column i.
template <int width>
__device__ float strip_sum(const float (&totals)[width]) {
  __shared__ float of_thread[strip_rows][strip_lanes * width];
  for (int j = 0; j < width; ++j)
    of_thread[threadIdx.x / strip_lanes][threadIdx.x % strip_lanes * width + j] = totals[j];
  __syncthreads();
  float total = 0;
  if (threadIdx.x >= strip_lanes * width) return total;
  for (const auto& row : of_thread) total += row[threadIdx.x];
  return total;
}

/// Block (strip, part) takes its turns at the rows of one strip. The strip's last block joins the parts.
template <class T, int width>
__global__ void __launch_bounds__(column_threads)
    sum_columns(const T* __restrict__ x, std::int64_t rows, std::int64_t cols, float* partials, T* out) {
  const std::int64_t strip = std::int64_t{blockIdx.x} * strip_lanes * width;
  const std::int64_t first = strip + threadIdx.x % strip_lanes * width;
  const std::int64_t step = gridDim.y * strip_rows;
  float totals[width] = {};
  for (std::int64_t row = blockIdx.y * strip_rows + threadIdx.x / strip_lanes; first < cols && row < rows;
       row += step * sum::packs_in_flight) {
    Pack<T, width> loaded[sum::packs_in_flight] = {};
    for (int i = 0; i < sum::packs_in_flight; ++i) {
      if (row + i * step < rows)
        loaded[i] = *reinterpret_cast<const Pack<T, width>*>(x + (row + i * step) * cols + first);
    }
    for (const auto& pack : loaded) {
      for (int j = 0; j < width; ++j) totals[j] += static_cast<float>(pack.values[j]);
    }
  }
  float total = strip_sum(totals);

  const std::int64_t col = strip + threadIdx.x;
  const bool has_column = threadIdx.x < strip_lanes * width && col < cols;
  if (gridDim.y > 1) {
    if (has_column) partials[blockIdx.y * cols + col] = total;
    if (!sum::is_last_block(&finished_parts[blockIdx.x], gridDim.y)) return;
    total = 0;
#pragma unroll 8
    for (unsigned part = 0; has_column && part < gridDim.y; ++part)
      total += __ldcg(&partials[part * cols + col]);
  }
  if (has_column) out[col] = static_cast<T>(total);
}

namespace {

template <class T>
Prepared prepare_rows(const Call& call) {
  const Tensor x = call.tensor("x");
  const std::int64_t warps = ceil_div(x.shape[1], 32 * sum::packs_in_flight * Pack<T>::size);
  const int threads =
      32 * static_cast<int>(std::min<std::int64_t>(warps, x.shape[0] < enough_blocks ? 32 : 8));
  return runs([=, out = call.tensor("out").data<T>(), stream = call.stream()] {
    sum_rows<<<static_cast<unsigned>(x.shape[0]), threads, 0, stream>>>(x.data<T>(), x.shape[1], out);
    check_launch("sum_rows");
  });
}

template <class T, int width>
Prepared prepare_columns(const Call& call) {
  const Tensor x = call.tensor("x");
  const std::int64_t strips = ceil_div(x.shape[1], strip_lanes * width);
  const std::int64_t parts = std::clamp<std::int64_t>(
      enough_blocks / strips, 1, ceil_div(x.shape[0], strip_rows * sum::packs_in_flight));
  const dim3 grid(static_cast<unsigned>(strips), static_cast<unsigned>(parts));
  auto* partials = static_cast<float*>(call.workspace());
  return runs([=, out = call.tensor("out").data<T>(), stream = call.stream()] {
    sum_columns<T, width>
        <<<grid, column_threads, 0, stream>>>(x.data<T>(), x.shape[0], x.shape[1], partials, out);
    check_launch("sum_columns");
  });
}

template <class T>
Prepared prepare(const Call& call) {
  if (call.problem().integer("axis") == 1) return prepare_rows<T>(call);
  const bool rows_are_aligned = call.problem().integer("cols") % Pack<T>::size == 0;
  return rows_are_aligned ? prepare_columns<T, Pack<T>::size>(call) : prepare_columns<T, 1>(call);
}

Prepared set_up(const Call& call) {
  return with_element_type(call.problem().dtype(),
                           [&](auto element) { return prepare<decltype(element)>(call); });
}

const Registration registration([](Registry& registry) {
  Implementation native = implementation("sum_axis", "native", Device::cuda, set_up);
  native.dtypes = element_dtypes();
  native.workspace = [](const Problem&) {
    return enough_blocks * strip_lanes * Pack<__half>::size * sizeof(float);
  };
  registry.add(native);
});

}  // namespace
}  // namespace opgate::kernels::sum_axis
