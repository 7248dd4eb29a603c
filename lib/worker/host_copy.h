#pragma once

#include "worker/stage.h"

namespace opgate::worker {

/// The staged tensors in host memory, for an operator's callbacks and for files. On a CPU nothing is copied.
class HostCopy {
 public:
  HostCopy(Backend& backend, const Stage& stage, const Problem& problem, std::uint64_t seed);

  [[nodiscard]] const opgate_call* call() { return &arguments_.get(); }
  [[nodiscard]] const View& view(std::size_t tensor) const { return views_[tensor]; }
  /// Sends a tensor that was changed here back to the device.
  void write_back(std::size_t tensor);

 private:
  Backend& backend_;
  const Stage& stage_;
  std::vector<Memory> copies_;
  std::vector<View> views_;
  CallArguments arguments_;
};

}  // namespace opgate::worker
