// The operator's inputs and reference, on the GPU.
#include "common/each_index.cuh"
#include "common/registry.h"
#include "moe/reference.h"

namespace opgate::kernels::moe {
namespace {

std::vector<Route> routes_on_host(const Call& call, const Expected& out) {
  Tensor logits = call.tensor("logits");
  std::vector<float> values(logits.elements());
  transfer(call, values.data(), logits.pointer, values.size() * sizeof(float));
  logits.pointer = values.data();
  std::vector<std::int64_t> rows(out.rows != nullptr ? out.row_count : 0);
  transfer(call, rows.data(), out.rows, rows.size() * sizeof(std::int64_t));
  return routes_of_rows(call.problem(), logits, rows.empty() ? nullptr : rows.data(), out.row_count);
}

void reference_on_card(const Call& call, const std::vector<Expected>& outputs) {
  const Expected& out = outputs.front();
  const std::vector<Route> on_host = routes_on_host(call, out);
  const std::size_t activations = on_host.size() * call.problem().integer("inner");
  auto* routes = static_cast<Route*>(
      reference_scratch(on_host.size() * sizeof(Route) + activations * sizeof(Activation)));
  transfer(call, routes, on_host.data(), on_host.size() * sizeof(Route));
  const Activations first(call, out, routes, reinterpret_cast<Activation*>(routes + on_host.size()));
  for_each_index(call, static_cast<std::int64_t>(activations), first);
  for_each_index(call, out.count(), Outputs{first, typical_error(call.problem())});
}

const Registration definition_registration([](Registry& registry) {
  registry.add_cuda_inputs("moe", [](const Call& call) {
    const std::vector<float> logits = make_logits(call);
    transfer(call, call.tensor("logits").pointer, logits.data(), logits.size() * sizeof(float));
  });
  registry.add_cuda_reference("moe", reference_on_card);
});

}  // namespace
}  // namespace opgate::kernels::moe
