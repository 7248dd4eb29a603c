// The calls of a run on its last inputs, timed or not. Every one is checked.
#pragma once

#include <cmath>

#include "sources/providers/staged_case.h"

namespace opgate::sources {

class RepeatedCalls {
 public:
  explicit RepeatedCalls(StagedCase& staged);

  std::optional<Block> time_block(SideRun& side, std::int64_t index, int calls);
  /// Adds untimed calls, so that a quick call is checked 100 times. A fault of one call in fifty would
  /// otherwise slip past a case whose speed is decided at once. Longer calls get as many as fit that time.
  void check_rare_faults(SideRun& side);
  /// The calls may have changed their inputs, or written outside their tensors.
  void check_inputs_and_guards();

  /// The share of the samples that had to wait for another program.
  [[nodiscard]] double delayed_share() const { return static_cast<double>(delayed_) / std::max(timed_, 1.0); }
  /// Of the side that has most, where a call on a CPU uses more threads than its own.
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] bool timer_lost() const { return timer_lost_; }

 private:
  struct TimeUse {
    std::optional<double> helpers_at_start_ns;
    double timed_ns = 0;
    double quickest_ns = HUGE_VAL;
  };
  void note_times(SideRun& side, const protocol::Samples& samples);
  std::optional<protocol::Samples> call(SideRun& side, const protocol::RepeatCalls& request);
  std::optional<protocol::Samples> call_and_check(SideRun& side, const protocol::RepeatCalls& request);
  void blame(SideRun& found_after, int count, const std::vector<Fault>& faults);

  StagedCase& staged_;
  bool one_at_a_time_ = false;
  int block_size_ = 1;
  double timed_ = 0;
  std::int64_t delayed_ = 0;
  int threads_ = 1;
  bool timer_lost_ = false;
  BySide<TimeUse> time_use_;
};

}  // namespace opgate::sources
