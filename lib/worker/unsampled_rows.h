// Finds wrong rows among those that a reference leaves out, by comparing each call's outputs with the first
// call's on the same inputs. In a paired run that call is the base's.
#pragma once

#include "worker/counters.h"
#include "worker/reference.h"

namespace opgate::worker {

class UnsampledRows {
 public:
  explicit UnsampledRows(Backend& backend) : backend_(backend), keys_(backend) {}

  /// The next outputs that `suspects` sees are the first on new inputs.
  void forget() { first_digest_.reset(); }
  void release() { first_outputs_.clear(); }
  /// From each stretch, the row that differs most from the first call's, for the reference to say who is
  /// right. Nothing where no row differs by much more than one that was handed over before.
  std::optional<RowsByTensor> suspects(const Stage& stage, std::uint64_t digest);

 private:
  void keep(const Stage& stage);

  Backend& backend_;
  Counters<std::uint64_t> keys_;
  std::optional<std::uint64_t> first_digest_;
  std::map<std::size_t, Memory> first_outputs_;  ///< by tensor
  std::map<std::size_t, float> largest_handed_over_;
};

}  // namespace opgate::worker
