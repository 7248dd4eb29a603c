// sum_axis in one launch.
#include <limits>

#include "common/registry.h"
#include "sum_axis/columns.cuh"

namespace opgate::kernels::sum_axis {

/// Work is split among blocks only until there are about this many.
constexpr int enough_blocks = 256;
constexpr int short_row_lanes = 16;
constexpr int short_rows_in_block = 16;

__device__ unsigned finished_parts[enough_blocks] = {};

/// A block for each row.
template <class T>
__global__ void sum_rows(const T* x, std::int64_t cols, T* out) {
  const T* row = x + blockIdx.x * cols;
  const float total = sum::block_sum(sum::thread_sum(row, PackedRange<T>(row, cols), 0, 1));
  if (threadIdx.x == 0) out[blockIdx.x] = static_cast<T>(total);
}

/// Half a warp for each row.
template <class T>
__global__ void sum_short_rows(const T* x, std::int64_t rows, std::int64_t cols, T* out) {
  const std::int64_t i = std::int64_t{blockIdx.x} * short_rows_in_block + threadIdx.y;
  const T* row = x + i * cols;
  const float own = sum::thread_sum(row, PackedRange<T>(row, i < rows ? cols : 0), 0, 1);
  const float total = warp_sum(own, short_row_lanes);
  if (threadIdx.x == 0 && i < rows) out[i] = static_cast<T>(total);
}

namespace {

template <class T>
Prepared prepare_rows(const Call& call) {
  const Tensor x = call.tensor("x");
  const std::int64_t rows = x.shape[0];
  const std::int64_t cols = x.shape[1];
  const std::int64_t warps = ceil_div(cols, 32 * sum::packs_in_flight * Pack<T>::size);
  const int threads = 32 * static_cast<int>(std::min<std::int64_t>(warps, rows < enough_blocks ? 32 : 8));
  return runs([=, out = call.tensor("out").data<T>(), stream = call.stream()] {
    if (warps == 1) {
      const auto blocks = static_cast<unsigned>(ceil_div(rows, short_rows_in_block));
      sum_short_rows<<<blocks, dim3(short_row_lanes, short_rows_in_block), 0, stream>>>(x.data<T>(), rows,
                                                                                        cols, out);
    } else {
      sum_rows<<<static_cast<unsigned>(rows), threads, 0, stream>>>(x.data<T>(), cols, out);
    }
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
  unsigned* finished = nullptr;
  check(cudaGetSymbolAddress(reinterpret_cast<void**>(&finished), finished_parts), "cudaGetSymbolAddress");
  return runs([=, out = call.tensor("out").data<T>(), stream = call.stream()] {
    sum_columns<T, width>
        <<<grid, column_threads, 0, stream>>>(x.data<T>(), x.shape[0], x.shape[1], partials, finished, out);
    check_launch("sum_columns");
  });
}

template <class T>
Prepared prepare(const Call& call) {
  if (call.tensor("out").elements() > std::numeric_limits<int>::max()) {
    throw Unsupported("native gives fewer than 2^31 sums");
  }
  if (call.problem().integer("axis") == 1) return prepare_rows<T>(call);
  const bool rows_are_aligned = call.problem().integer("cols") % Pack<T>::size == 0;
  return rows_are_aligned ? prepare_columns<T, Pack<T>::size>(call) : prepare_columns<T, 1>(call);
}

Prepared set_up(const Call& call) {
  return with_element_type(call.problem().dtype(),
                           [&](auto element) { return prepare<decltype(element)>(call); });
}

const Registration registration([](Registry& registry) {
  Implementation native = in_f32(implementation("sum_axis", "native", Device::cuda, set_up));
  native.workspace = [](const Problem&) {
    return enough_blocks * strip_lanes * Pack<__half>::size * sizeof(float);
  };
  registry.add(native);
});

}  // namespace
}  // namespace opgate::kernels::sum_axis
