#include "measure/trials.h"

#include <algorithm>

#include "judge/own_findings.h"

namespace opgate::measure {
namespace {

using judge::is_over_limit;

/// The pooled error of 64 values is known to about 30%. Two seeds are the least that shows a cached result.
std::int64_t seeds_for(const protocol::Description& description) {
  constexpr std::int64_t elements_wanted = 1024;
  return std::clamp<std::int64_t>(elements_wanted / std::max<std::int64_t>(description.fewest_compared, 1), 2,
                                  64);
}

bool went_wrong(const Runner& runner) {
  const auto is_over = [&](const OutputError& error) { return is_over_limit(error, runner.spec.rules); };
  return !runner.result.faults.empty() ||
         std::ranges::any_of(runner.errors.accuracy(runner.spec.rules).outputs, is_over);
}

/// Sets the seat up where that is still to do, with its first call held to the limits, and then calls once.
std::optional<protocol::Inspection> check_call(Visit& visit, Seat& seat, const protocol::CallOnce& call) {
  if (!seat.set_up) {
    const std::optional<protocol::Inspection> first = visit.set_up_and_inspect(seat);
    if (!first) return std::nullopt;
    seat.runner->errors.add_repeat(first->outputs, 1);
  }
  return visit.call_and_inspect(seat, call);
}

void check_repeat(Visit& visit, const protocol::Trial& trial) {
  if (visit.seats().empty()) return;
  visit.prepare(trial);
  for (Seat* seat : visit.seats()) {
    if (const auto inspection = check_call(visit, *seat, {trial.poison}))
      seat->runner->errors.add_repeat(inspection->outputs, seat->calls);
    seat->runner->summarise();
  }
}

}  // namespace

protocol::Trial check_accuracy(Visit& visit) {
  const std::vector<Seat*> seats = visit.seats();
  std::vector<protocol::Trial> trials;
  for (std::int64_t seed = seeds_for(visit.description()) - 1; seed > 0; --seed)
    trials.push_back({seed, {}, protocol::poison_in_turn(seed)});
  if (std::ranges::any_of(seats, [](Seat* seat) { return seat->runner->spec.rules.checks.probes; })) {
    for (const protocol::Probe& probe : visit.description().probes)
      trials.push_back({0, probe, protocol::poison_in_turn(std::ssize(trials))});
  }
  trials.emplace_back();

  std::optional<protocol::Trial> first_wrong;
  for (const protocol::Trial& trial : trials) {
    if (visit.seats().empty()) break;
    visit.prepare(trial);
    const bool is_last = &trial == &trials.back();
    for (Seat* seat : visit.seats()) {
      Runner& runner = *seat->runner;
      if (!trial.probe.name.empty() && !runner.spec.rules.checks.probes) continue;
      const auto inspection = check_call(visit, *seat, {trial.poison, is_last});
      if (inspection) runner.errors.add(inspection->outputs);
      if (inspection && is_last) runner.leniencies = visit.leniencies(*seat);
      if (seat == seats.back() && !first_wrong && went_wrong(runner)) first_wrong = trial;
    }
  }
  for (Seat* seat : visit.seats()) {
    seat->runner->held_to_base = seat != visit.seats().front() && visit.crew().shares_buffers();
    seat->runner->result.accuracy.emplace();
    seat->runner->summarise();
  }
  return first_wrong.value_or(protocol::Trial());
}

void check_first_seed(Visit& visit) {
  check_repeat(visit, {});
}

void check_after_timing(Visit& visit) {
  check_repeat(visit, {1, {}, protocol::Poison::low});
}

void record_own_definition(Visit& visit, Seat& head) {
  Runner& runner = *head.runner;
  std::vector<protocol::Trial> trials;
  if (runner.spec.rules.checks.probes) {
    for (const protocol::Probe& probe : head.description.probes) trials.push_back({0, probe});
  }
  trials.insert(trials.begin(), protocol::Trial());
  ErrorPool own;
  const bool recorded = visit.attempt(head, [&](WorkerProcess& side) {
    const Patience limit{runner.spec.compile_timeout_s, "compile_timeout"};
    side.ask(protocol::Stage{visit.staging()}, limit);
    for (const protocol::Trial& trial : trials) {
      side.ask(protocol::Prepare{trial}, limit);
      for (const Fault& fault : side.ask(protocol::CallOnce{}, Visit::patience(head, 1)).faults)
        runner.add_fault(fault);
      const protocol::Inspection inspection = side.ask(protocol::Inspect{trial.poison}, limit);
      for (const Fault& fault : inspection.faults) runner.add_fault(fault);
      own.add(inspection.outputs);
      ++runner.checked_calls;
      if (trial.probe.name.empty())
        runner.leniencies = side.ask(protocol::MeasureLeniency{}, for_leniency(limit));
    }
  });
  if (recorded) runner.own_errors = std::move(own);
  runner.summarise();
}

}  // namespace opgate::measure
