#include "gemm/reference.h"

namespace opgate::kernels::gemm {
namespace {

/// The Terms of one output row, a field an array, so that the loop over columns is vectorised.
class RowTerms {
 public:
  explicit RowTerms(std::int64_t n) : sums_(n), abs_sums_(n), square_sums_(n) {}

  void add(double a, const double* b_row) {
    for (std::size_t col = 0; col < sums_.size(); ++col) {
      const double term = a * b_row[col];
      sums_[col] += term;
      abs_sums_[col] += std::abs(term);
      square_sums_[col] += term * term;
    }
  }
  [[nodiscard]] Terms at(std::int64_t col) const { return {sums_[col], abs_sums_[col], square_sums_[col]}; }

 private:
  std::vector<double> sums_;
  std::vector<double> abs_sums_;
  std::vector<double> square_sums_;
};

std::vector<double> widened_matrix(const ProductReference& from, std::int64_t matrix) {
  const std::int64_t n = from.product.n;
  std::vector<double> b(from.product.k * n);
  for (std::int64_t depth = 0; depth < from.product.k; ++depth) {
    for (std::int64_t col = 0; col < n; ++col) b[depth * n + col] = from.b(matrix, depth, col);
  }
  return b;
}

}  // namespace

ProductReference::ProductReference(const Call& call, const Expected& output)
    : product(product_of(call)), summation(product.dtype, product.k), expected(output) {
  const bool grouped = call.tensor("b").ndim > call.tensor("a").ndim;
  if (grouped) group_ends = call.tensor("offsets").data<std::int32_t>();
}

void reference(const Call& call, const std::vector<Expected>& outputs) {
  const ProductReference from(call, outputs[0]);
  const std::int64_t n = from.product.n;
  std::int64_t matrix = -1;
  std::vector<double> b;
  for (std::int64_t i = 0; i < from.rows(); ++i) {
    const std::int64_t row = from.row(i);
    if (from.matrix_of(row) != matrix) {
      matrix = from.matrix_of(row);
      b = widened_matrix(from, matrix);
    }
    RowTerms terms(n);
    for (std::int64_t depth = 0; depth < from.product.k; ++depth)
      terms.add(from.a(row, depth), &b[depth * n]);
    for (std::int64_t col = 0; col < n; ++col)
      from.summation.expect(from.expected, i * n + col, terms.at(col));
  }
}

}  // namespace opgate::kernels::gemm
