// batched_gemm(a, b, out): out[i] = a[i]·b[i] for each i of the batch, all row-major.
#include "common/registry.h"
#include "gemm/reference.h"

namespace opgate::kernels::batched_gemm {
namespace {

void describe(Device device, const Problem& problem, Plan& plan) {
  const std::int64_t batch = positive(problem, "batch");
  const std::int64_t m = positive(problem, "m");
  const std::int64_t n = positive(problem, "n");
  const std::int64_t k = positive(problem, "k");
  TensorSpec& a = plan.input("a", problem.dtype(), {batch, m, k});
  TensorSpec& b = plan.input("b", problem.dtype(), {batch, k, n});
  gemm::plan_factors(problem, plan, a, 2, b);
  gemm::plan_product(problem, plan, {batch, m, n}, device);
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "batched_gemm",
                        .parameters = {ParameterSpec::integer("batch"), ParameterSpec::integer("m"),
                                       ParameterSpec::integer("n"), ParameterSpec::integer("k")},
                        .dtypes = {Dtype::f64, Dtype::f32, Dtype::tf32, Dtype::f16, Dtype::bf16},
                        .describe = std::bind_front(describe, registry.device()),
                        .reference = gemm::reference});
});

}  // namespace
}  // namespace opgate::kernels::batched_gemm
