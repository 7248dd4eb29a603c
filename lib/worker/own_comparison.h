// An operator's own comparison of an output, on the host or on the card.
#pragma once

#include "worker/host_copy.h"

namespace opgate::worker {

class OwnComparison {
 public:
  /// Restores the inputs that a call has used up, since the comparison is to see them as the call did.
  OwnComparison(Registry& registry, Backend& backend, const Stage& stage, const Problem& problem,
                std::uint64_t seed);

  double score(std::size_t tensor);
  /// Nothing where it rejects the output as it is.
  std::optional<Leniency> leniency(std::size_t tensor, double limit);

 private:
  Registry& registry_;
  Backend& backend_;
  const Stage& stage_;
  std::unique_ptr<CallArguments> on_card_;  ///< exactly one of these two is set
  std::optional<HostCopy> on_host_;
};

}  // namespace opgate::worker
