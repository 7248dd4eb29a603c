// One call's outputs against their reference.
#pragma once

#include "worker/counters.h"
#include "worker/reference.h"

namespace opgate::worker {

class OutputCheck {
 public:
  explicit OutputCheck(Backend& backend) : backend_(backend), tallies_(backend), mean_squares_(backend) {}

  /// By tensor; empty for those that no reference judges. Sampled outputs are searched for NaN throughout.
  std::vector<Tally> compare(const Stage& stage, const Reference& reference, bool exact,
                             protocol::Poison poison);

 private:
  void size_elements(Comparison& comparison);

  Backend& backend_;
  Counters<Tally> tallies_;
  Counters<double> mean_squares_;
};

/// Adds what a second look at other rows found wrong. Those rows were chosen for their errors, so the sums of
/// squares stay those of the first look.
void add_worst_rows(Tally& tally, const Tally& second);

/// An output's errors, and the non-finite faults among them. Refuses a reference that no kernel could meet,
/// or that every kernel would.
void report_output(const PlannedTensor& output, const protocol::Probe& probe, const Tally& tally,
                   protocol::Inspection& inspection);

}  // namespace opgate::worker
