// Errors of single trials, pooled into a case's accuracy.
#pragma once

#include "protocol/messages.h"

namespace opgate::measure {

class ErrorPool {
 public:
  /// The summaries of the operator's definition are those of the trial added last, which is to be seed 0.
  void add(const std::vector<protocol::OutputSums>& trial);
  /// A repeat of a nondeterministic call on one seed, as outputs of the probe "repeats". Its error counts
  /// against the reference of the average seed, since one seed's may be near zero by chance.
  [[nodiscard]] std::vector<OutputError> as_repeat(const std::vector<protocol::OutputSums>& trial) const;
  [[nodiscard]] Accuracy accuracy() const;

 private:
  struct Pooled {
    protocol::OutputSums sums;
    int trials = 0;
  };
  std::vector<Pooled> outputs_;
};

/// Rounded, so that the last bits of a parallel sum do not show in a baseline's diff.
double to_digits(double value, int digits);

}  // namespace opgate::measure
