#include "sources/providers/accuracy_checks.h"

#include <algorithm>

namespace opgate::sources {
namespace {

/// Enough to compare about a thousand elements: at least two, which shows a cached result, and at most 64.
std::int64_t seeds_for(const protocol::Description& description) {
  constexpr std::int64_t elements_wanted = 1024;
  return std::clamp<std::int64_t>(elements_wanted / std::max<std::int64_t>(description.fewest_compared, 1), 2,
                                  64);
}

/// Sets the side up where that is still to do, with its first call held to the limits, and then calls once.
std::optional<protocol::Inspection> check_call(StagedCase& staged, SideRun& side,
                                               const protocol::CallOnce& call) {
  if (!side.set_up) {
    if (const auto first = staged.set_up_and_inspect(side)) side.errors.add_repeat(first->outputs, 1);
  }
  return staged.call_and_inspect(side, call);
}

void check_repeat(StagedCase& staged, const protocol::Trial& trial) {
  staged.prepare(trial);
  for (SideRun* side : staged.running()) {
    if (const auto inspection = check_call(staged, *side, {trial.poison}))
      side->errors.add_repeat(inspection->outputs, side->calls);
  }
}

/// A native provider with the same bytes defines the same. A Python one may import its reference.
bool may_define_otherwise(WorkerGroup& group, const Case& spec) {
  if (group.size() < 2 || !group.shares_buffers()) return false;
  const std::string& provider = group.side(1).catalog().find_operator(spec.problem.op)->provider;
  for (const ProviderFile& file : group.side(1).providers()) {
    if (file.name == provider && file.is_python()) return true;
  }
  return group.side(0).digest_of(provider) != group.side(1).digest_of(provider);
}

}  // namespace

protocol::Trial check_accuracy(StagedCase& staged) {
  const std::vector<SideRun*> sides = staged.running();
  std::vector<protocol::Trial> trials;
  for (std::int64_t seed = seeds_for(staged.description()) - 1; seed > 0; --seed)
    trials.push_back({seed, {}, protocol::poison_in_turn(seed)});
  if (std::ranges::any_of(sides, [](const SideRun* side) { return side->spec.rules.checks.probes; })) {
    for (const protocol::Probe& probe : staged.description().probes)
      trials.push_back({0, probe, protocol::poison_in_turn(std::ssize(trials))});
  }
  trials.emplace_back();

  std::optional<protocol::Trial> first_wrong;
  for (const protocol::Trial& trial : trials) {
    if (!staged.prepare(trial)) break;
    const bool is_last = &trial == &trials.back();
    for (SideRun* side : staged.running()) {
      if (!trial.probe.name.empty() && !side->spec.rules.checks.probes) continue;
      const auto inspection = check_call(staged, *side, {trial.poison, is_last});
      if (inspection) side->errors.add(inspection->outputs);
      if (inspection && is_last) staged.measure_leniency(*side);
      if (side == sides.back() && !first_wrong && side->went_wrong()) first_wrong = trial;
    }
  }
  for (SideRun* side : staged.running()) {
    side->held_to_base = side != staged.running().front() && staged.group().shares_buffers();
    side->errors_complete = true;
  }
  return first_wrong.value_or(protocol::Trial());
}

void check_first_seed(StagedCase& staged) {
  check_repeat(staged, {});
}

void check_after_timing(StagedCase& staged) {
  check_repeat(staged, {1, {}, protocol::Poison::low});
  std::vector poisons{protocol::Poison::high, protocol::Poison::low};
  // Every other poison is a large number in an unsigned dtype, which `min` swallows.
  if (staged.staging().problem.dtype.starts_with('u'))
    check_repeat(staged, {1, {}, poisons.emplace_back(protocol::Poison::zero)});
  // What a set-up allocates is poisoned once, and `max` swallows NaN. So a quick one is repeated with the
  // others.
  for (SideRun* side : staged.running()) {
    const double quick_s = side->python ? 0.05 : 1;  // Python's may compile or tune again
    if (side->set_up_s > quick_s || is_gpu(staged.group().device().kind)) continue;
    if (!side->config.empty()) side->hint = side->config;
    for (const protocol::Poison poison : poisons) {
      staged.ask(*side, protocol::TearDown{}, StagedCase::timeout_for_calls(*side, 1));
      if (const auto first = staged.set_up_and_inspect(*side, poison))
        side->errors.add_repeat(first->outputs, side->calls);
    }
  }
}

void record_own_definition(StagedCase& staged, SideRun& head) {
  if (!head.running() || !may_define_otherwise(staged.group(), head.spec)) return;
  std::vector<protocol::Trial> trials(1);
  if (head.spec.rules.checks.probes) {
    for (const protocol::Probe& probe : head.description.probes) trials.push_back({0, probe});
  }
  const Timeout timeout{head.spec.compile_timeout_s, "compile_timeout"};
  ErrorPool own;
  staged.ask(head, protocol::Stage{staged.staging()}, timeout);
  for (const protocol::Trial& trial : trials) {
    staged.ask(head, protocol::Prepare{trial}, timeout);
    const auto called = staged.ask(head, protocol::CallOnce{}, StagedCase::timeout_for_calls(head, 1));
    const auto inspection = staged.ask(head, protocol::Inspect{trial.poison}, timeout);
    if (!called || !inspection) return;
    head.add_faults(called->faults);
    head.add_faults(inspection->faults);
    own.add(inspection->outputs);
    ++head.calls;
    if (!trial.probe.name.empty()) continue;
    if (auto leniencies = staged.ask(head, protocol::MeasureLeniency{}, for_leniency(timeout)))
      head.leniencies = std::move(*leniencies);
  }
  head.own_errors = std::move(own);
}

}  // namespace opgate::sources
