// The reference of every matrix product.
#pragma once

#include "gemm/product.h"

namespace opgate::kernels::gemm {

struct ProductReference {
  ProductReference(const Call& call, const Expected& output);

  /// How many rows of the output are compared.
  [[nodiscard]] OPGATE_HD std::int64_t rows() const { return expected.count() / product.n; }
  /// Which row of the output the i-th of them is.
  [[nodiscard]] OPGATE_HD std::int64_t row(std::int64_t i) const {
    return expected.element(i * product.n) / product.n;
  }
  /// Which matrix of b a row is multiplied by.
  [[nodiscard]] OPGATE_HD std::int64_t matrix_of(std::int64_t output_row) const {
    if (group_ends == nullptr) return output_row / product.m;
    std::int64_t group = 0;
    while (group_ends[group] <= output_row) ++group;
    return group;
  }
  [[nodiscard]] OPGATE_HD double a(std::int64_t output_row, std::int64_t depth) const {
    return load(product.a, product.dtype, product.a_offset(output_row, depth));
  }
  [[nodiscard]] OPGATE_HD double b(std::int64_t matrix, std::int64_t depth, std::int64_t col) const {
    return load(product.b, product.dtype, product.b_offset(matrix, depth, col));
  }

  Product product;
  const std::int32_t* group_ends = nullptr;  ///< of grouped_gemm alone
  Summation summation;
  Expected expected;
};

void reference(const Call& call, const std::vector<Expected>& outputs);

}  // namespace opgate::kernels::gemm
