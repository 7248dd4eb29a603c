// What gemm, batched_gemm and grouped_gemm share: each row of the output is a row of `a` times one of the
// matrices in `b`.
#pragma once

#include "common/limits.h"

namespace opgate::kernels::gemm {

/// out = a·b, `batch` times over, each operand dense and following the one before. The output is row-major.
struct Product {
  /// Rows [first, end) of this product, with matrix `matrix` of b. `a` must be row-major.
  [[nodiscard]] Product part(std::int64_t first, std::int64_t end, std::int64_t matrix) const;

  /// The leading dimensions: the distances between the rows of each operand as it is stored.
  [[nodiscard]] std::int64_t lda() const { return a_transposed ? m : k; }
  [[nodiscard]] std::int64_t ldb() const { return b_transposed ? k : n; }

  /// Offsets in elements. Rows count on through the batch, whose `a` is never transposed.
  [[nodiscard]] OPGATE_HD std::int64_t a_offset(std::int64_t row, std::int64_t depth) const {
    return a_transposed ? depth * m + row : row * k + depth;
  }
  [[nodiscard]] OPGATE_HD std::int64_t b_offset(std::int64_t matrix, std::int64_t depth,
                                                std::int64_t col) const {
    return matrix * k * n + (b_transposed ? col * k + depth : depth * n + col);
  }

  const void* a = nullptr;
  const void* b = nullptr;
  void* out = nullptr;
  Dtype dtype = Dtype::f32;
  Dtype output_dtype = Dtype::f32;
  std::int64_t batch = 1;
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  bool a_transposed = false;
  bool b_transposed = false;
};

/// Of a call of gemm or batched_gemm. For grouped_gemm it is all the rows times the first matrix.
Product product_of(const Call& call);

/// A size for a BLAS, whose sizes are 32-bit. A larger one is Unsupported.
int blas_size(std::int64_t size);

/// Declares the fills of a and b, for sums of `k` products.
void plan_factors(const Problem& problem, Plan& plan, TensorSpec& a, int a_depth_axis, TensorSpec& b);

/// Declares `out` with its limits, and the work. `device` decides how much of it a reference can afford.
void plan_product(const Problem& problem, Plan& plan, const std::vector<std::int64_t>& shape, Device device);

}  // namespace opgate::kernels::gemm
