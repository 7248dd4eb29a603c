#include "common/cuda_support.h"
#include "scaled_gemm/cuda_scales.h"

namespace opgate::kernels::scaled_gemm {

ScaleLayout::ScaleLayout(const BlockFormat& format, std::int64_t height, std::int64_t width) {
  if (format.cols == 0) return;
  const std::vector<std::int64_t> shape = format.scale_shape(height, width);
  const bool is_tile = format.rows > 1;
  const std::int64_t padded = ceil_div(shape[is_tile ? 1 : 0], 4) * 4;
  if (is_tile && padded == shape[1]) return;
  rows = shape[0];
  cols = shape[1];
  row_stride = is_tile ? padded : 1;
  col_stride = is_tile ? 1 : padded;
  constexpr std::int64_t alignment = 256;
  bytes = ceil_div(padded * shape[is_tile ? 0 : 1] * sizeof(float), alignment) * alignment;
}

__global__ void rearrange_scales(ScaleLayout a, ScaleLayout b) {
  const ScaleLayout own = blockIdx.y == 0 ? a : b;
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < own.rows * own.cols)
    own.to[i / own.cols * own.row_stride + i % own.cols * own.col_stride] = own.from[i];
}

void queue_rearranging(const Call& call, const ScaleLayout& a, const ScaleLayout& b) {
  constexpr int threads = 256;
  const std::int64_t most = std::max(a.rows * a.cols, b.rows * b.cols);
  if (most == 0) return;
  rearrange_scales<<<dim3(ceil_div(most, threads), 2), threads, 0, call.stream()>>>(a, b);
  check_launch("rearrange_scales");
}

}  // namespace opgate::kernels::scaled_gemm
