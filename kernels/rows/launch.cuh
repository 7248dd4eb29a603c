// Applies a formula to every row of a matrix. A formula is a function object that takes a Row.
#pragma once

#include "common/cuda_support.h"
#include "common/registry.h"
#include "rows/row.cuh"

namespace opgate::kernels::rows {

inline constexpr int most_threads = 1024;
/// Where a row takes one warp.
inline constexpr int warps_per_block = 8;

template <class T, int held_packs, class Formula>
__global__ void __launch_bounds__(most_threads)
    fused_rows(const T* x, T* out, std::int64_t rows, int cols, const Formula formula) {
  const std::int64_t row = static_cast<std::int64_t>(blockIdx.x) * blockDim.y + threadIdx.y;
  if (row < rows) formula(Row<T, held_packs>(x, out, row, cols));
}

/// How many packs each thread holds, and how many threads a row then takes.
struct Split {
  int held_packs;
  int threads;
};

/// From a sweep on an H100: four packs a thread are best until a block grows so large that fewer than three
/// fit a multiprocessor, which then waits for their sums with too few loads in flight.
inline Split split_row(std::int64_t packs) {
  const auto threads_for = [packs](int held) { return ceil_div(packs, held * warp_threads) * warp_threads; };
  const int held = packs <= 2 * warp_threads ? 2 : threads_for(4) <= 384 ? 4 : 8;
  if (threads_for(held) > most_threads) return {streamed, most_threads};
  return {held, static_cast<int>(threads_for(held))};
}

template <class T, class Formula>
Prepared launch_rows(const Call& call, Formula formula) {
  const Tensor x = call.tensor("x");
  const Tensor out = call.tensor("out");
  const Split split = split_row(ceil_div(x.shape[1], Pack<T>::width));
  const auto kernel = split.held_packs == 2   ? fused_rows<T, 2, Formula>
                      : split.held_packs == 4 ? fused_rows<T, 4, Formula>
                      : split.held_packs == 8 ? fused_rows<T, 8, Formula>
                                              : fused_rows<T, streamed, Formula>;
  const dim3 block(split.threads, split.threads == warp_threads ? warps_per_block : 1);
  const std::int64_t blocks = ceil_div(x.shape[0], block.y);
  if (blocks > INT32_MAX) throw Unsupported("the rows need more blocks than a grid holds");

  call.report_kernel(split.held_packs == streamed ? "rows_streamed" : "rows_in_registers");
  return runs([=, stream = call.stream()] {
    kernel<<<blocks, block, 0, stream>>>(x.data<const T>(), out.data<T>(), x.shape[0], x.shape[1], formula);
    check_launch("fused_rows");
  });
}

}  // namespace opgate::kernels::rows
