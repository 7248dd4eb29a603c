#include "worker/own_comparison.h"

#include "support/error.h"
#include "worker/elements.h"
#include "worker/leniency.h"
#include "worker/npy.h"

namespace opgate::worker {

OwnComparison::OwnComparison(Registry& registry, Backend& backend, const Stage& stage, const Problem& problem,
                             std::uint64_t seed)
    : registry_(registry), backend_(backend), stage_(stage) {
  bool is_dense = true;
  for (const StagedTensor& staged : stage.tensors()) {
    if (staged.spare != nullptr && !staged.planned->has(OPGATE_OUTPUT))
      backend.loops().copy(staged.whole, staged.spare);
    is_dense = is_dense && (staged.view.dense || !staged.planned->has(OPGATE_OWN_COMPARISON));
  }
  if (!is_gpu(backend.kind()) || stage.op().callbacks.compare_cuda == nullptr || !is_dense) {
    on_host_.emplace(backend, stage, problem, seed);
    return;
  }
  on_card_ = stage.arguments(problem);
  on_card_->get().seed = seed;
  backend.synchronise();
}

double OwnComparison::score(std::size_t tensor) {
  const opgate_operator& op = stage_.op().callbacks;
  const auto compare = on_host_ ? op.compare : op.compare_cuda;
  double score = 0;
  registry_.require(
      compare(op.self, registry_.host(), on_host_ ? on_host_->call() : &on_card_->get(), tensor, &score),
      "the operator's comparison");
  return is_nan(score) ? HUGE_VAL : score;
}

std::optional<Leniency> OwnComparison::leniency(std::size_t tensor, double limit) {
  const auto accepts = [&] {
    try {
      return score(tensor) <= limit;
    } catch (const Error&) {
      return false;  // a comparison may reject by raising, as assert_close does
    }
  };
  if (!accepts()) return std::nullopt;
  if (on_host_) return measure_leniency(on_host_->view(tensor), accepts);

  // Only the start of the output is spoiled, since each trial is copied to the card.
  constexpr std::int64_t most_elements = 1 << 14;
  const View& output = stage_.tensors()[tensor].view;
  const std::int64_t elements = std::min(output.elements, most_elements);
  const std::int64_t bytes = elements * size_of(output.dtype);
  std::vector<std::int64_t> start(static_cast<std::size_t>(bytes / 8 + 1));
  backend_.transfer(start.data(), output.data, bytes);
  const auto send = [&] { backend_.transfer(output.data, start.data(), bytes); };
  const Leniency found = measure_leniency(dense_view(start.data(), output.dtype, {elements}), [&] {
    send();
    return accepts();
  });
  send();
  return found;
}

}  // namespace opgate::worker
