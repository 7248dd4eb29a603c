// softmax(x, out): each row of out is exp(x), divided by its sum.
#include "common/limits.h"
#include "common/registry.h"
#include "rows/matrix.h"
#include "softmax/reference.h"

namespace opgate::kernels::softmax {
namespace {

/// exp overflows f32 unless the maximum is subtracted.
constexpr const char* high_probe = "high";
/// exp underflows if the maximum starts from zero, or takes in a padding of zeros.
constexpr const char* low_probe = "low";
/// A running softmax takes exp(-inf + inf) in a tile that is all -inf, unless it looks out for that.
constexpr const char* masked_probe = "masked";

void describe(const Problem& problem, Plan& plan) {
  TensorSpec& x = plan.input("x", problem.dtype(), rows::matrix_shape(problem)).range(10, 100);
  if (problem.inputs() == high_probe) x.uniform(90, 110);
  if (problem.inputs() == low_probe) x.uniform(-130, -110);
  if (problem.inputs() == lowest_probe) x.uniform(lowest_score - 10, lowest_score + 10);
  if (problem.inputs() == spread_probe) x.normal(0, spread_sigma);
  if (problem.inputs() == masked_probe) x.masked(1);
  if (problem.inputs() == nan_probe) x.nan_in_lines(1);
  if (problem.inputs() != "shifted") plan.probe(high_probe);
  for (const char* probe : {low_probe, lowest_probe, spread_probe, masked_probe, nan_probe})
    plan.probe(probe);

  // Outputs are near 1 / cols or below it, which in f16 is among the subnormals from 16384 columns on.
  const double underflow =
      0.3 * rows::subnormal_step(problem.dtype()) * static_cast<double>(problem.integer("cols"));
  rows::plan_output(problem, plan, sum_error(problem) + underflow);
}

const Registration registration([](Registry& registry) {
  Operator definition = rows::row_operator("softmax");
  definition.describe = describe;
  definition.reference = rows::host_reference<RowReference>;
  registry.add(definition);
});

}  // namespace
}  // namespace opgate::kernels::softmax
