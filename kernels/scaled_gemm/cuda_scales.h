#pragma once

#include "opgate/block_scaled.hpp"

namespace opgate::kernels::scaled_gemm {

/// A matrix of scales, and where cuBLASLt reads it.
struct ScaleLayout {
  /// Scales of 1 by 128 blocks are column-major, and the rows of a tile's scales are padded to four. The
  /// others stay where they are.
  ScaleLayout(const BlockFormat& format, std::int64_t height, std::int64_t width);

  /// Of the workspace; 0 where nothing is moved.
  std::size_t bytes = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  const float* from = nullptr;
  float* to = nullptr;
};

void queue_rearranging(const Call& call, const ScaleLayout& a, const ScaleLayout& b);

}  // namespace opgate::kernels::scaled_gemm
