// vector_add(a, b, out): out[i] = a[i] + b[i].
#include <numeric>

#include "common/registry.h"
#include "vector_add/reference.h"

namespace opgate::kernels::vector_add {
namespace {

/// A reference takes 16 bytes an element, so a longer output is sampled.
constexpr std::int64_t most_compared_whole = std::int64_t{1} << 27;
constexpr std::int64_t sampled_runs = 1 << 16;

void describe(const Problem& problem, Plan& plan) {
  const std::int64_t n = positive(problem, "n");
  const std::int64_t offset = misalignment(problem);
  for (const char* name : {"a", "b"}) {
    TensorSpec& input = plan.input(name, problem.dtype(), {n}).offset(offset);
    if (problem.inputs() == nan_probe) input.nan_scattered();
  }
  plan.probe(nan_probe);
  TensorSpec& out = plan.output("out", problem.dtype(), {n}).offset(offset);
  Summation(problem.dtype(), 2).limit(out);
  if (n > most_compared_whole) out.sample_rows(std::gcd(n, 256), sampled_runs);
}

void reference(const Call& call, const std::vector<Expected>& outputs) {
  const AddReference add(call, outputs[0]);
  for (std::int64_t i = 0; i < outputs[0].count(); ++i) add.compute(i);
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "vector_add",
                        .parameters = {ParameterSpec::integer("n"), ParameterSpec::integer("offset", 0)},
                        .dtypes = {Dtype::f64, Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .reference = reference});
});

}  // namespace
}  // namespace opgate::kernels::vector_add
