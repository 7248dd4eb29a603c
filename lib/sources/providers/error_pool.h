// Errors of single trials, pooled into a case's accuracy.
#pragma once

#include "protocol/messages.h"

namespace opgate::sources {

class ErrorPool {
 public:
  /// The summaries of the operator's definition are those of the trial added last, which is to be seed 0.
  void add(const std::vector<protocol::OutputSums>& trial);
  /// One more call on the case's own inputs, which is held to the limits but not pooled. `call` counts from
  /// the case's set-up.
  void add_repeat(const std::vector<protocol::OutputSums>& outputs, std::int64_t call);
  /// The pooled errors and then, as the probe "repeats", the worst repeats that break a limit.
  [[nodiscard]] Accuracy accuracy(const Rules& rules) const;
  [[nodiscard]] ErrorPool without_repeats() const {
    ErrorPool pool;
    pool.outputs_ = outputs_;
    return pool;
  }

 private:
  struct Pooled {
    protocol::OutputSums sums;
    int trials = 0;
  };
  /// By output.
  struct WorstRepeats {
    protocol::OutputSums overall;
    protocol::OutputSums in_one_element;
  };
  [[nodiscard]] std::optional<OutputError> breach_by(protocol::OutputSums repeat, const Rules& rules) const;

  std::vector<Pooled> outputs_;
  std::map<std::string, WorstRepeats> repeats_;
};

}  // namespace opgate::sources
