#include "sources/providers/repeated_calls.h"

#include <algorithm>
#include <ranges>

#include "stats/robust.h"

namespace opgate::sources {
namespace {

bool must_repeat_its_bits(const SideRun& side) {
  return !side.implementation->nondeterministic && side.spec.rules.checks.determinism;
}

}  // namespace

RepeatedCalls::RepeatedCalls(StagedCase& staged) : staged_(staged) {
  // Where bits may differ, each call is checked before the next overwrites it. The other side does
  // the same, so that their times compare.
  for (const SideRun* side : staged.running()) one_at_a_time_ |= !must_repeat_its_bits(*side);
}

std::optional<Block> RepeatedCalls::time_block(SideRun& side, std::int64_t index, int calls) {
  constexpr int tries = 3;  // a block is void where records were dropped
  const int at_once = one_at_a_time_ ? 1 : calls;
  block_size_ = calls;
  Block block{index};
  staged_.group().give_cpu_to(side.worker);
  std::vector<double> call_ns;
  int idle = 0;
  for (int attempt = 0; attempt < tries && block.time_ns.empty() && idle == 0; ++attempt) {
    for (int left = calls; left > 0; left -= at_once) {
      const std::optional<protocol::Samples> samples = call_and_check(side, {at_once, side.digest, index});
      if (!samples) return std::nullopt;
      time_use_.add(side.side, *samples, at_once);
      add_launches(side.launches, samples->launches);
      side.timed_calls += static_cast<double>(samples->time_ns.size());
      block.time_ns.insert(block.time_ns.end(), samples->time_ns.begin(), samples->time_ns.end());
      call_ns.insert(call_ns.end(), samples->call_ns.begin(), samples->call_ns.end());
      idle += samples->idle;
    }
  }
  if (!call_ns.empty()) block.call_ns = std::round(stats::median_of(call_ns));
  if (!block.time_ns.empty() && idle == 0) return block;
  if (side.went_wrong()) return std::nullopt;
  timer_lost_ = timer_lost_ || idle == 0;
  side.end(CaseStatus::crashed,
           idle > 0 ? "a call gave the GPU no work, so there is nothing to time"
                    : "CUPTI's records of the calls are lost. Is another profiler running in the provider?");
  return std::nullopt;
}

void RepeatedCalls::check_rare_faults(SideRun& side) {
  constexpr double most_calls = 100;
  constexpr double for_calls_ns = most_calls * 250e3;
  const double quickest_ns = std::min(side.call_ns, time_use_.quickest_ns(side.side));
  auto wanted = static_cast<std::int64_t>(std::min(most_calls, for_calls_ns / quickest_ns));
  if (side.spec.problem.timing == Timing::graph) wanted += side.calls;  // those replayed the same captures
  while (side.calls < wanted) {
    const auto count = static_cast<int>(std::min<std::int64_t>(wanted - side.calls, one_at_a_time_ ? 1 : 10));
    if (!call_and_check(side, {count, side.digest})) return;
  }
}

std::optional<protocol::Samples> RepeatedCalls::call(SideRun& side, const protocol::RepeatCalls& request) {
  std::optional<protocol::Samples> samples =
      staged_.ask(side, request, StagedCase::timeout_for_calls(side, request.count));
  if (!samples) return std::nullopt;
  side.calls = samples->calls;
  side.add_faults(samples->faults);
  if (!samples->reported_kernel.empty()) side.reported_kernel = samples->reported_kernel;
  return samples;
}

/// Each call whose outputs are not the checked bits is held to the limits. Nothing where the side has ended.
std::optional<protocol::Samples> RepeatedCalls::call_and_check(SideRun& side,
                                                               const protocol::RepeatCalls& request) {
  std::optional<protocol::Samples> samples = call(side, request);
  if (!samples) return std::nullopt;
  for (const protocol::Deviation& latest : std::views::reverse(samples->deviations)) {
    if (!staged_.ask(side, protocol::RecallOutputs{latest.call}, internal_timeout)) return std::nullopt;
    const std::optional<protocol::Inspection> inspection = staged_.inspect(side, {latest.poison});
    if (!inspection) return std::nullopt;
    if (!inspection->faults.empty() && inspection->faults.front().kind != FindingKind::non_finite) {
      blame(side, request.count, inspection->faults);  // the outputs may be those of damaged inputs
      break;
    }
    side.add_faults(inspection->faults);
    side.errors.add_repeat(inspection->outputs, latest.call);
    if (must_repeat_its_bits(side) && side.faults.empty()) {
      side.add_faults(
          {{FindingKind::nondeterministic,
            "Calls on the same inputs gave different bits. Look for a race, for stale state or for a read of "
            "uninitialised memory; if atomics are meant, declare the implementation nondeterministic."}});
    }
  }
  return side.running() ? samples : std::nullopt;
}

void RepeatedCalls::check_inputs_and_guards() {
  std::vector<SideRun*> sides = staged_.running();
  if (staged_.group().shares_buffers() && sides.size() > 1) sides = {sides.back()};
  for (SideRun* side : sides) {
    const std::optional<protocol::Inspection> inspection = staged_.inspect(*side, {});
    if (inspection && !inspection->faults.empty()) blame(*side, block_size_, inspection->faults);
  }
}

/// Sides that share buffers each run alone to see whose the faults are. What the base does not repeat is the
/// head's.
void RepeatedCalls::blame(SideRun& found_after, int count, const std::vector<Fault>& faults) {
  const std::vector<SideRun*> sides = staged_.running();
  if (sides.size() < 2 || !staged_.group().shares_buffers()) return found_after.add_faults(faults);
  for (SideRun* side : sides) {
    if (!call(*side, {count, side->digest})) continue;
    if (const auto inspection = staged_.inspect(*side, {})) side->add_faults(inspection->faults);
  }
  for (const Fault& fault : faults) {
    if (fault.kind != FindingKind::non_finite &&
        std::ranges::count(sides.front()->faults, fault.kind, &Fault::kind) == 0)
      sides.back()->add_faults({fault});
  }
}

}  // namespace opgate::sources
