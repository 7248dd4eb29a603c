// Runs one implementation on the staged tensors.
#pragma once

#include "worker/captured_calls.h"
#include "worker/counters.h"
#include "worker/heap_layout.h"
#include "worker/poison.h"
#include "worker/stage.h"

namespace opgate::worker {

class Launcher {
 public:
  Launcher(Registry& registry, Backend& backend, Stopwatch& stopwatch)
      : registry_(registry), backend_(backend), stopwatch_(stopwatch), words_(backend) {}

  std::vector<std::string> candidates(const Memory& arena, const protocol::ListCandidates& request);
  void set_up(const Memory& arena, const protocol::SetUp& request);
  void first_call();
  protocol::Called finish_call();
  protocol::Called call_once(const protocol::CallOnce& request);
  protocol::Samples repeat_calls(const protocol::RepeatCalls& request);
  void recall_outputs(std::int64_t call);
  /// Does nothing where nothing is set up.
  protocol::Profiled profile(const protocol::ProfileCalls& request);
  void tear_down();

 private:
  using Step = decltype(opgate_implementation::run);
  void step(Step function, std::string_view name);
  void run();
  /// The heap of a CPU is poisoned for as long as the result exists. That takes time, so never for a sample.
  [[nodiscard]] std::optional<PoisonedHeap> poison_heap() const;
  void before_call(protocol::Poison poison, bool timed);
  /// Such an input is restored before every call, so the referee cannot see this side change it.
  [[nodiscard]] bool is_overwritten_by_other_side(const StagedTensor& tensor) const;
  /// Gives the digest of the outputs, and adds the faults that the referee could not see later.
  std::uint64_t after_call(std::vector<Fault>& faults);
  std::optional<std::int64_t> run_for_memory();
  void keep_outputs();
  /// Under graph timing, after which every call is a replay.
  void start_replaying(std::vector<Fault>& faults);
  /// `take_sample` makes a timed call.
  protocol::Samples call_and_check(const protocol::RepeatCalls& request,
                                   const std::function<void()>& take_sample);
  protocol::Samples time_replays(const protocol::RepeatCalls& request);

  Registry& registry_;
  Backend& backend_;
  Stopwatch& stopwatch_;
  Counters<std::uint64_t> words_;
  protocol::SetUp request_;
  std::optional<ShuffledHeap> shuffled_heap_;
  std::unique_ptr<Stage> stage_;
  std::unique_ptr<CallArguments> arguments_;
  const opgate_implementation* implementation_ = nullptr;  ///< null unless set-up succeeded
  void* state_ = nullptr;
  std::unique_ptr<CapturedCalls> captured_;
  std::vector<Launch> graph_launches_;                        ///< of one call
  std::int64_t calls_ = 0;                                    ///< since set-up
  protocol::Poison poison_ = protocol::Poison::nan;           ///< of the latest call
  std::map<std::int64_t, std::vector<Memory>> kept_outputs_;  ///< by call: the deviations of the latest block
};

}  // namespace opgate::worker
