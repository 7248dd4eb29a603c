// gemm(a, b, out): out = a·b, with a of m×k and b of k×n. `layout` says which of them are stored transposed.
#include "common/registry.h"
#include "gemm/reference.h"

namespace opgate::kernels::gemm {
namespace {

std::string_view checked_layout(const Problem& problem) {
  const std::string_view layout = problem.text("layout");
  if (layout == "nn" || layout == "nt" || layout == "tn" || layout == "tt") return layout;
  throw std::invalid_argument("layout must be nn, nt, tn or tt, not '" + std::string(layout) + "'");
}

void describe(Device device, const Problem& problem, Plan& plan) {
  const std::int64_t m = positive(problem, "m");
  const std::int64_t n = positive(problem, "n");
  const std::int64_t k = positive(problem, "k");
  const std::string_view layout = checked_layout(problem);
  TensorSpec& a = plan.input("a", problem.dtype(), {m, k});
  TensorSpec& b = plan.input("b", problem.dtype(), {k, n});
  if (layout[0] == 't') a.strides({1, m});
  if (layout[1] == 't') b.strides({1, k});
  plan_factors(problem, plan, a, 1, b);
  plan_product(problem, plan, {m, n}, device);
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{
      .name = "gemm",
      .parameters = {ParameterSpec::integer("m"), ParameterSpec::integer("n"), ParameterSpec::integer("k"),
                     ParameterSpec::text("layout", "nn")},
      .dtypes = {Dtype::f64, Dtype::f32, Dtype::tf32, Dtype::f16, Dtype::bf16, Dtype::f8e4m3, Dtype::f8e5m2},
      .describe = std::bind_front(describe, registry.device()),
      .reference = reference});
});

}  // namespace
}  // namespace opgate::kernels::gemm
