// Runs one implementation on the staged tensors.
#pragma once

#include "worker/counters.h"
#include "worker/stage.h"

namespace opgate::worker {

class Side {
 public:
  Side(Registry& registry, Backend& backend, Stopwatch& stopwatch)
      : registry_(registry), backend_(backend), stopwatch_(stopwatch), digests_(backend) {}

  std::vector<std::string> candidates(const Memory& arena, const protocol::ListCandidates& request);
  void set_up(const Memory& arena, const protocol::SetUp& request);
  void first_call();
  protocol::Called call_once(bool watch_memory);
  protocol::Samples time_calls(const protocol::TimeCalls& request);
  /// Does nothing where nothing is set up.
  void tear_down();

 private:
  using Step = decltype(opgate_implementation::run);
  void step(Step function, std::string_view name);
  void before_call();
  void after_call();
  std::optional<std::int64_t> run_for_memory();

  Registry& registry_;
  Backend& backend_;
  Stopwatch& stopwatch_;
  Counters<std::uint64_t> digests_;
  protocol::SetUp request_;
  std::unique_ptr<Stage> stage_;
  std::unique_ptr<CallArguments> arguments_;
  const opgate_implementation* implementation_ = nullptr;  ///< null unless set-up succeeded
  void* state_ = nullptr;
  bool after_is_due_ = false;
};

}  // namespace opgate::worker
