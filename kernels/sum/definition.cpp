// sum(x, out): out[0] is the sum of all of x.
#include "common/registry.h"
#include "sum/reduction.h"

namespace opgate::kernels::sum {
namespace {

void describe(const Problem& problem, Plan& plan) {
  plan_reduction(problem, plan, {positive(problem, "n")}, 0).offset(misalignment(problem));
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "sum",
                        .parameters = {ParameterSpec::integer("n"), ParameterSpec::integer("offset", 0)},
                        .dtypes = {Dtype::f64, Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .reference = reference});
});

}  // namespace
}  // namespace opgate::kernels::sum
