#include "rows/matrix.h"

#include "common/limits.h"
#include "rows/accuracy.h"

namespace opgate::kernels::rows {
namespace {

/// Kernels count the columns, though not the elements, in 32 bits.
constexpr std::int64_t most_cols = std::int64_t{1} << 30;
/// Past this many elements, a sample of the rows is compared.
constexpr std::int64_t most_compared = std::int64_t{1} << 22;

}  // namespace

Operator row_operator(std::string name) {
  return {.name = std::move(name),
          .parameters = {ParameterSpec::integer("rows"), ParameterSpec::integer("cols")},
          .dtypes = {Dtype::f64, Dtype::f32, Dtype::f16, Dtype::bf16}};
}

std::vector<std::int64_t> matrix_shape(const Problem& problem) {
  return {positive(problem, "rows"), within(problem, "cols", 1, most_cols)};
}

void plan_output(const Problem& problem, Plan& plan, double typical_error) {
  const std::int64_t cols = problem.integer("cols");
  TensorSpec& out = plan.output("out", problem.dtype(), matrix_shape(problem));
  limit_error(out, problem.dtype(), typical_error);
  out.sample_rows(cols, std::max<std::int64_t>(most_compared / cols, 8));
}

}  // namespace opgate::kernels::rows
