// layer_norm(x, weight, bias, out): out = (x - mean) / sqrt(variance + eps) * weight + bias, for each row.
#include "common/limits.h"
#include "common/registry.h"
#include "layer_norm/reference.h"
#include "rows/matrix.h"

namespace opgate::kernels::layer_norm {
namespace {

/// Shifted, and so narrow that a variance taken as mean(x²) - mean(x)² cancels to noise.
constexpr const char* narrow_probe = "narrow";
/// A shorter row may well be level on those inputs, where f16 has five values to choose from.
constexpr std::int64_t least_cols_for_narrow = 32;
/// A shorter row may be nearly level on any inputs.
constexpr std::int64_t least_cols_with_variance = 8;

/// bf16's values are 4 apart at the shift, and ±1 would leave it just one.
double narrow_range(Dtype dtype) {
  return dtype == Dtype::bf16 ? 3 : 1;
}

/// How many times the mean's error grows in the output: the mean over the standard deviation.
double magnification(const Problem& problem) {
  if (problem.integer("cols") < least_cols_with_variance)
    return rows::norm_shift / std::sqrt(problem.number("eps"));
  const double range_per_sigma = std::sqrt(3.0);
  if (problem.inputs() == narrow_probe)
    return range_per_sigma * rows::norm_shift / narrow_range(problem.dtype());
  return problem.inputs() == "shifted" ? range_per_sigma * rows::norm_shift / rows::norm_range : 0;
}

void describe(const Problem& problem, Plan& plan) {
  TensorSpec& x = rows::plan_norm_inputs(problem, plan);
  if (problem.inputs() == narrow_probe) {
    const double range = narrow_range(problem.dtype());
    x.uniform(rows::norm_shift - range, rows::norm_shift + range);
  }
  if (problem.integer("cols") >= least_cols_for_narrow) plan.probe(narrow_probe);
  TensorSpec& bias = plan.input("bias", problem.dtype(), {problem.integer("cols")}).uniform(-1, 1);
  if (problem.inputs() == nan_probe) bias.nan_in_lines(0);
  rows::plan_output(problem, plan, rows::norm_sum_error(problem) * (1 + magnification(problem)));
}

const Registration registration([](Registry& registry) {
  Operator definition = rows::norm_operator("layer_norm");
  definition.describe = describe;
  definition.reference = rows::host_reference<RowReference>;
  registry.add(definition);
});

}  // namespace
}  // namespace opgate::kernels::layer_norm
