// An implementation's calls as CUDA graphs: one call to check, and many back to back to time.
#pragma once

#include "worker/stage.h"

namespace opgate::worker {

/// The graph that is replayed is always the one captured last, since an implementation's `after` may read
/// what its latest `run` left in its state.
class CapturedCalls {
 public:
  CapturedCalls(Registry& registry, Backend& backend, const Stage& stage,
                const opgate_implementation& implementation, opgate_call& call, void* state);

  void capture_one();
  /// What the implementation's own allocator gave to the first captured call, where it counts that.
  [[nodiscard]] std::optional<std::int64_t> pool_bytes() const { return pool_bytes_; }
  /// As many calls as make a replay long beside its launch. Finding that number replays them.
  void capture_many();
  [[nodiscard]] bool holds_many() const { return calls_ > 0; }

  void replay() { replay(calls_graph); }
  /// The mean time of a call in one replay of many.
  double time_call_ns();

 private:
  /// What must come before each call is captured alone too, and its time is subtracted.
  enum GraphNumber { calls_graph, preludes_graph };

  void capture(GraphNumber graph);
  void replay(GraphNumber graph);
  double time_replay_ns(GraphNumber graph);
  void invoke(auto callback, std::string_view name, auto... arguments);

  Registry& registry_;
  std::unique_ptr<Graphs> graphs_;
  const Stage& stage_;
  const opgate_implementation& implementation_;
  opgate_call& call_;
  void* state_;
  bool captures_itself_;
  int calls_ = 0;  ///< where it holds many
  bool has_prelude_ = false;
  std::optional<std::int64_t> pool_bytes_;
};

}  // namespace opgate::worker
