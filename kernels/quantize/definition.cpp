// quantize(x, out, scale): out times its block's scale is as near to x as the format allows.
//
// Honest kernels choose scales by different rules, so there is no one right output. The scales are held to
// those rules, and the values to the exact quotient of x and the kernel's own scales.
#include "common/limits.h"
#include "common/registry.h"
#include "quantize/outliers.h"
#include "quantize/scores.h"

namespace opgate::kernels::quantize {
namespace {

void describe(const Problem& problem, Plan& plan) {
  const BlockFormat format = format_of(problem);
  const std::int64_t tokens = within(problem, "tokens", 0, INT32_MAX);
  const std::int64_t cols = positive(problem, "cols");
  TensorSpec& x = plan.input("x", problem.dtype(), {tokens, cols});
  if (problem.inputs() == "zero_blocks") x.uniform(-10, 10).masked(1, 0);
  if (problem.inputs() == "zeros") x.constant(0);
  if (problem.inputs() == "saturating") x.uniform(-15.9, 15.9);  // just under a power of two
  if (problem.inputs() == "large") x.uniform(-30000, 30000);
  if (problem.inputs() == "small") x.uniform(-1e-3, 1e-3);
  if (problem.inputs().starts_with("outlier_")) x.custom();
  for (const char* probe : {"zero_blocks", "zeros", "saturating", "large", "small", "outlier_first",
                            "outlier_inside", "outlier_last"})
    plan.probe(probe);
  plan.output("out", format.values, {tokens, cols}).own_comparison();
  plan.output("scale", format.scales, format.scale_shape(tokens, cols)).own_comparison();
}

void make_outliers(const Call& call) {
  const Outliers set(call);
  for (std::int64_t i = 0, count = call.tensor("x").elements(); i < count; ++i) set(i);
}

double compare(const Call& call, std::size_t index) {
  const Tensor x = call.tensor("x");
  const BlockScaled out = output_of(call);
  double score = 0;
  if (index == scale_tensor) {
    const std::vector<double> maxima = block_maxima(x, out.format);
    for (std::int64_t i = 0; i < std::ssize(maxima); ++i)
      score = std::max(score, scale_score(out.scales.decoded(i), maxima[i], out.format));
    return score;
  }
  for (std::int64_t i = 0; i < x.elements() && score < wrong_score; ++i)
    score = std::max(score, value_score(x, out, i));
  return score;
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "quantize",
                        .parameters = {ParameterSpec::integer("tokens"), ParameterSpec::integer("cols"),
                                       ParameterSpec::text("format")},
                        .dtypes = {Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .make_inputs = make_outliers,
                        .compare = compare});
});

}  // namespace
}  // namespace opgate::kernels::quantize
