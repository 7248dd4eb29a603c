// layer_norm(x, weight, bias, out): out = (x - mean) / sqrt(variance + eps) * weight + bias, for each row.
#include "common/registry.h"
#include "layer_norm/reference.h"
#include "rows/matrix.h"

namespace opgate::kernels::layer_norm {
namespace {

/// A variance taken as mean(x²) - mean(x)² cancels to noise. The range is the least that bf16, whose values
/// are 4 apart here, can show; at ±10 the fault hides in bf16's own rounding.
constexpr const char* narrow_probe = "narrow";
constexpr double narrow_range = 3;
/// A shorter row may happen to have almost no variance, which magnifies honest errors as well.
constexpr std::int64_t least_cols_for_narrow = 32;

/// How many times the mean's error grows in the output: the mean over the standard deviation.
double magnification(const Problem& problem) {
  const double sigma_per_range = 1 / std::sqrt(3.0);
  if (problem.inputs() == narrow_probe) return rows::norm_shift / (narrow_range * sigma_per_range);
  if (problem.inputs() != "shifted") return 0;
  const bool may_be_level = problem.integer("cols") < 8;
  return rows::norm_shift /
         (may_be_level ? std::sqrt(problem.number("eps")) : rows::norm_range * sigma_per_range);
}

void describe(const Problem& problem, Plan& plan) {
  TensorSpec& x = rows::plan_norm_inputs(problem, plan);
  if (problem.inputs() == narrow_probe)
    x.uniform(rows::norm_shift - narrow_range, rows::norm_shift + narrow_range);
  if (problem.integer("cols") >= least_cols_for_narrow) plan.probe(narrow_probe);
  plan.input("bias", problem.dtype(), {problem.integer("cols")}).uniform(-1, 1);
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
