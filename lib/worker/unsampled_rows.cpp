#include "worker/unsampled_rows.h"

#include <bit>

namespace opgate::worker {
namespace {

bool is_sampled_output(const StagedTensor& tensor) {
  const PlannedTensor& planned = *tensor.planned;
  return planned.has(OPGATE_OUTPUT) && planned.sampled() && !planned.has(OPGATE_OWN_COMPARISON);
}

}  // namespace

void UnsampledRows::keep(const Stage& stage) {
  largest_handed_over_.clear();
  for (std::size_t i = 0; i < stage.tensors().size(); ++i) {
    const StagedTensor& tensor = stage.tensors()[i];
    if (!is_sampled_output(tensor)) continue;
    if (const auto kept = first_outputs_.find(i); kept != first_outputs_.end()) {
      backend_.loops().copy({kept->second.data.get(), tensor.whole.bytes}, tensor.whole.data);
    } else {
      first_outputs_.emplace(i, stage.copy_of(tensor));
    }
  }
}

std::optional<RowsByTensor> UnsampledRows::suspects(const Stage& stage, std::uint64_t digest) {
  if (!first_digest_) {
    keep(stage);
    first_digest_ = digest;
  }
  if (digest == first_digest_) return std::nullopt;

  // A reference may compute several outputs on one list of rows, so outputs that are cut alike share theirs.
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::uint64_t>> worst;
  bool is_news = false;
  for (const auto& [index, first] : first_outputs_) {
    const StagedTensor& tensor = stage.tensors()[index];
    const Stretches stretches = stretches_of(*tensor.planned);
    keys_.clear(static_cast<std::size_t>(stretches.count));
    backend_.loops().find_differences(tensor.view, first.data.get() + (tensor.data.data - tensor.whole.data),
                                      stretches, keys_.at(0));
    const std::vector<std::uint64_t> keys = keys_.read();
    std::vector<std::uint64_t>& shared = worst[{stretches.rows, stretches.count}];
    shared.resize(keys.size());
    std::ranges::transform(keys, shared, shared.begin(), std::ranges::max);
    // Each call of a nondeterministic kernel differs a little, and the reference is too dear to run for all.
    const auto largest = std::bit_cast<float>(static_cast<std::uint32_t>(std::ranges::max(keys) >> 32));
    if (float& before = largest_handed_over_[index]; largest > 2 * before) {
      before = largest;
      is_news = true;
    }
  }
  if (!is_news) return std::nullopt;

  RowsByTensor rows = sample_rows(stage.plan(), 0);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Stretches stretches = stretches_of(stage.plan().tensors[index]);
    const auto keys = worst.find({stretches.rows, stretches.count});
    for (std::size_t i = 0; keys != worst.end() && i < rows[index].size(); ++i)
      rows[index][i] =
          stretches.start(static_cast<std::int64_t>(i)) + static_cast<std::uint32_t>(keys->second[i]);
  }
  return rows;
}

}  // namespace opgate::worker
