// sum_axis(x, out): the sums of a row-major matrix along one axis. Axis 0 gives one sum for each column.
#include "common/registry.h"
#include "sum/reduction.h"

namespace opgate::kernels::sum_axis {
namespace {

void describe(const Problem& problem, Plan& plan) {
  sum::plan_reduction(problem, plan, {positive(problem, "rows"), positive(problem, "cols")},
                      static_cast<int>(within(problem, "axis", 0, 1)));
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "sum_axis",
                        .parameters = {ParameterSpec::integer("rows"), ParameterSpec::integer("cols"),
                                       ParameterSpec::integer("axis")},
                        .dtypes = {Dtype::f64, Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .reference = sum::reference});
});

}  // namespace
}  // namespace opgate::kernels::sum_axis
