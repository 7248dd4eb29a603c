// moe(x, logits, w_gate_up, w_down, out): a layer of experts. Each token goes to its top_k experts, whose
// outputs w_down (silu(gate x) * (up x)) are added up with the softmax of their logits as weights.
#include "common/registry.h"
#include "moe/reference.h"

namespace opgate::kernels::moe {
namespace {

void describe(const Problem& problem, Plan& plan) {
  const std::int64_t tokens = within(problem, "tokens", 0, INT32_MAX);
  const std::int64_t hidden = positive(problem, "hidden");
  const std::int64_t inner = positive(problem, "inner");
  const std::int64_t experts = positive(problem, "experts");
  const std::int64_t top_k = within(problem, "top_k", 1, experts);
  const Dtype dtype = problem.dtype();
  const auto keeping_size = [](std::int64_t terms) { return std::sqrt(3 / static_cast<double>(terms)); };
  plan.input("x", dtype, {tokens, hidden}).range(2, 1);
  plan.input("logits", Dtype::f32, {tokens, experts}).custom();
  plan.input("w_gate_up", dtype, {experts, 2 * inner, hidden})
      .uniform(-keeping_size(hidden), keeping_size(hidden))
      .fixed();
  plan.input("w_down", dtype, {experts, hidden, inner})
      .uniform(-keeping_size(inner), keeping_size(inner))
      .fixed();
  plan.probe(idle_probe);
  plan.probe(crowded_probe);
  plan.probe(high_probe);
  TensorSpec& out = plan.output("out", dtype, {tokens, hidden});
  const double typical = typical_error(problem);
  out.bounded().rel_l2_limit(3 * typical).drift_floor(1.5 * typical);
  const std::int64_t terms = 3 * top_k * hidden * inner;
  out.sample_rows(hidden, std::max<std::int64_t>((std::int64_t{1} << 26) / terms, 8));
  plan.work(2 * static_cast<double>(tokens) * static_cast<double>(terms));
}

void reference(const Call& call, const std::vector<Expected>& outputs) {
  const Expected& out = outputs.front();
  const std::vector<Route> routes =
      routes_of_rows(call.problem(), call.tensor("logits"), out.rows, out.row_count);
  std::vector<Activation> activations(routes.size() * call.problem().integer("inner"));
  const Activations first(call, out, routes.data(), activations.data());
  for (std::int64_t i = 0; i < std::ssize(activations); ++i) first(i);
  const Outputs second{first, typical_error(call.problem())};
  for (std::int64_t i = 0; i < out.count(); ++i) second(i);
}

void make_inputs(const Call& call) {
  std::ranges::copy(make_logits(call), call.tensor("logits").data<float>());
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "moe",
                        .parameters = {ParameterSpec::integer("tokens"), ParameterSpec::integer("hidden"),
                                       ParameterSpec::integer("inner"), ParameterSpec::integer("experts"),
                                       ParameterSpec::integer("top_k")},
                        .dtypes = {Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .reference = reference,
                        .make_inputs = make_inputs});
});

}  // namespace
}  // namespace opgate::kernels::moe
