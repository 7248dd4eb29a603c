// One problem's tensors in the arena. The referee and the sides each work the places out, and agree.
//
// The arena holds, in order: the buffer that is read to empty the cache; each tensor between two guard bands,
// and a spare copy of it if calls overwrite it; and the workspace, with a guard band after it.
#pragma once

#include "worker/backend.h"
#include "worker/plan.h"

namespace opgate::worker {

struct Layout {
  struct Slot {
    std::int64_t start = 0;  ///< of the guard band before it
    std::int64_t data = 0;
    std::int64_t end = 0;
    std::optional<std::int64_t> spare;
  };
  std::vector<Slot> slots;
  std::int64_t workspace = 0;
  std::int64_t bytes = 0;
};

Layout lay_out(const Plan& plan, const protocol::Staging& staging, std::int64_t flush_bytes);

struct StagedTensor {
  const PlannedTensor* planned = nullptr;
  View view;
  Span data;
  Span whole;  ///< the data, out to the next 16-byte boundaries
  Span guard_before;
  Span guard_after;
  char* spare = nullptr;  ///< of `whole`; null where calls leave it alone
  /// Its axes as sweep_gap takes them, where there are gaps between its elements that can be told from them.
  std::optional<View> gaps;

  [[nodiscard]] bool is_written() const { return spare != nullptr || planned->has(OPGATE_OUTPUT); }
  /// What it, or else its gaps, are filled with before a call.
  [[nodiscard]] unsigned char poison_byte(protocol::Poison poison) const;
};

/// Adds an out-of-bounds fault unless `bytes` is 0. `where` is such as "past the end of 'out'".
void add_overrun(std::vector<Fault>& faults, std::uint64_t bytes, std::string_view where);

Fault input_changed(const StagedTensor& input);

/// A call as the C interface has it.
class CallArguments {
 public:
  CallArguments(const OperatorInfo& op, const Problem& problem, DeviceKind device);
  void add(const PlannedTensor& planned, void* data);
  opgate_call& get() { return call_; }

 private:
  ProblemArguments problem_;
  std::deque<opgate_tensor> tensors_;
  std::vector<const opgate_tensor*> pointers_;
  opgate_call call_{};
};

class Stage {
 public:
  Stage(Registry& registry, Backend& backend, Memory arena, const protocol::Staging& staging);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const LoadedOperator& op() const { return op_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<StagedTensor>& tensors() const { return tensors_; }
  [[nodiscard]] Span flush() const { return {arena_.data.get(), backend_.flush_bytes()}; }
  /// As the problem's timing asks.
  [[nodiscard]] CacheState cache_state() const;
  [[nodiscard]] Span workspace() const { return workspace_; }
  [[nodiscard]] Span workspace_guard() const { return workspace_guard_; }

  /// On the device's memory. `problem` may differ from the staged one in its inputs.
  [[nodiscard]] std::unique_ptr<CallArguments> arguments(const Problem& problem) const;
  /// Poisons the workspace, the outputs and the gaps of what a call writes, and restores what it overwrites.
  void reset(protocol::Poison poison) const;
  /// Then a call may rightly give the GPU no work.
  [[nodiscard]] bool has_empty_tensor() const;
  /// What a reset writes.
  [[nodiscard]] std::int64_t written_bytes() const;
  void digest_outputs(std::uint64_t* sum) const;
  /// A copy of the `whole` of a tensor, outside the arena.
  [[nodiscard]] Memory copy_of(const StagedTensor& tensor) const;

 private:
  Backend& backend_;
  Memory arena_;
  Problem problem_;
  const LoadedOperator& op_;
  Plan plan_;
  std::vector<StagedTensor> tensors_;
  Span workspace_;
  Span workspace_guard_;
};

}  // namespace opgate::worker
