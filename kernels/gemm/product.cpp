#include "gemm/product.h"

#include <limits>

namespace opgate::kernels::gemm {
namespace {

/// Whether the last two axes are stored swapped. A single row or column is the same either way.
bool is_transposed(const Tensor& tensor) {
  return tensor.strides[tensor.ndim - 1] != 1;
}

/// How many products a reference works out for one seed: some milliseconds on a GPU, a tenth of a second on a
/// CPU.
double affordable_terms(Device device) {
  return device == Device::cuda ? 0x1p35 : 0x1p27;
}

}  // namespace

Product product_of(const Call& call) {
  const Tensor a = call.tensor("a");
  const Tensor b = call.tensor("b");
  const Tensor out = call.tensor("out");
  return {.a = a.pointer,
          .b = b.pointer,
          .out = out.pointer,
          .dtype = call.problem().dtype(),
          .output_dtype = out.dtype,
          .batch = a.ndim == 3 ? a.shape[0] : 1,
          .m = a.shape[a.ndim - 2],
          .n = b.shape[b.ndim - 1],
          .k = a.shape[a.ndim - 1],
          .a_transposed = is_transposed(a),
          .b_transposed = is_transposed(b)};
}

Product Product::part(std::int64_t first, std::int64_t end, std::int64_t matrix) const {
  Product rows = *this;
  rows.a = static_cast<const char*>(a) + first * k * size_of(dtype);
  rows.b = static_cast<const char*>(b) + matrix * k * n * size_of(dtype);
  rows.out = static_cast<char*>(out) + first * n * size_of(output_dtype);
  rows.batch = 1;
  rows.m = end - first;
  return rows;
}

int blas_size(std::int64_t size) {
  if (size <= std::numeric_limits<int>::max()) return static_cast<int>(size);
  throw Unsupported("a size of " + std::to_string(size) + " is past the 32 bits that this library takes");
}

void plan_factors(const Problem& problem, Plan& plan, TensorSpec& a, int a_depth_axis, TensorSpec& b) {
  const std::int64_t k = positive(problem, "k");
  if (problem.inputs() == signs_probe) {
    a.sparse_signs(a_depth_axis, exact_sign_count(Summation(problem.dtype(), k).output_dtype));
    b.signs();
  } else {
    fill_to_fit(a, problem, k, 2);
    fill_to_fit(b, problem, k, 2);
  }
  if (problem.inputs() == nan_probe) {
    a.nan_in_lines(a_depth_axis);
    b.nan_in_lines(-2);
  }
  plan.exact_probe(signs_probe);
  plan.probe(nan_probe);
}

void plan_product(const Problem& problem, Plan& plan, const std::vector<std::int64_t>& shape, Device device) {
  constexpr double fewest_rows = 16;
  const std::int64_t k = positive(problem, "k");
  const Summation summation(problem.dtype(), k);
  TensorSpec& out = plan.output("out", summation.output_dtype, shape);
  summation.limit(out);

  double terms = static_cast<double>(k);
  for (const std::int64_t size : shape) terms *= static_cast<double>(size);
  plan.work(2 * terms);
  if (terms > affordable_terms(device)) {
    const double rows = affordable_terms(device) / static_cast<double>(shape.back()) / static_cast<double>(k);
    out.sample_rows(shape.back(), static_cast<std::int64_t>(std::max(rows, fewest_rows)));
  }
}

}  // namespace opgate::kernels::gemm
