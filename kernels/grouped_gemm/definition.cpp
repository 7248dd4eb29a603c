// grouped_gemm(a, b, offsets, out): the rows of a from offsets[g - 1] up to offsets[g] are multiplied by
// b[g].
#include "common/registry.h"
#include "gemm/reference.h"
#include "grouped_gemm/groups.h"

namespace opgate::kernels::grouped_gemm {
namespace {

void describe(Device device, const Problem& problem, Plan& plan) {
  const auto groups = static_cast<std::int64_t>(group_ends(problem).size());
  const std::int64_t m = positive(problem, "m");
  const std::int64_t n = positive(problem, "n");
  const std::int64_t k = positive(problem, "k");
  TensorSpec& a = plan.input("a", problem.dtype(), {m, k});
  TensorSpec& b = plan.input("b", problem.dtype(), {groups, k, n});
  plan.input("offsets", Dtype::i32, {groups}).custom();
  gemm::plan_factors(problem, plan, a, 1, b);
  gemm::plan_product(problem, plan, {m, n}, device);
}

void make_offsets(const Call& call) {
  const std::vector<std::int32_t> ends = group_ends(call.problem());
  std::copy(ends.begin(), ends.end(), call.tensor("offsets").data<std::int32_t>());
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "grouped_gemm",
                        .parameters = {ParameterSpec::integer("groups"), ParameterSpec::integer("m"),
                                       ParameterSpec::integer("n"), ParameterSpec::integer("k"),
                                       ParameterSpec::text("routing", "even")},
                        .dtypes = {Dtype::f64, Dtype::f32, Dtype::tf32, Dtype::f16, Dtype::bf16},
                        .describe = std::bind_front(describe, registry.device()),
                        .reference = gemm::reference,
                        .make_inputs = make_offsets});
});

}  // namespace
}  // namespace opgate::kernels::grouped_gemm
