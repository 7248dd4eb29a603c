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
  if (!runner.result.faults.empty()) return true;
  const Accuracy so_far = runner.errors.accuracy();
  return std::any_of(so_far.outputs.begin(), so_far.outputs.end(),
                     [&](const OutputError& error) { return is_over_limit(error, runner.spec.rules); });
}

}  // namespace

protocol::Trial check_accuracy(Visit& visit) {
  const std::vector<Seat*> seats = visit.seats();
  std::vector<protocol::Trial> trials;
  for (std::int64_t seed = seeds_for(visit.description()) - 1; seed > 0; --seed) trials.push_back({seed});
  if (std::any_of(seats.begin(), seats.end(),
                  [](Seat* seat) { return seat->runner->spec.rules.checks.probes; })) {
    for (const protocol::Probe& probe : visit.description().probes) trials.push_back({0, probe});
  }
  trials.emplace_back();

  std::optional<protocol::Trial> first_wrong;
  for (const protocol::Trial& trial : trials) {
    if (visit.seats().empty()) break;
    visit.prepare(trial);
    for (Seat* seat : visit.seats()) {
      Runner& runner = *seat->runner;
      if (!trial.probe.name.empty() && !runner.spec.rules.checks.probes) continue;
      const auto inspection = visit.call_and_inspect(*seat, &trial == &trials.back());
      if (inspection) runner.errors.add(inspection->outputs);
      if (seat == seats.back() && !first_wrong && went_wrong(runner)) first_wrong = trial;
    }
  }
  for (Seat* seat : visit.seats()) seat->runner->result.accuracy = seat->runner->errors.accuracy();
  return first_wrong.value_or(protocol::Trial());
}

void check_repeat(Seat& seat, const protocol::Inspection& inspection) {
  Runner& runner = *seat.runner;
  if (!runner.result.accuracy || !judge::own_findings(runner.result).empty()) return;
  for (const OutputError& error : runner.errors.as_repeat(inspection.outputs)) {
    // A few values may pass rel_l2's limit by chance, which is meant for their pool. Their bounds still hold.
    constexpr std::int64_t enough_for_a_norm = 64;
    OutputError judged = error;
    if (error.elements < enough_for_a_norm && !error.exact) judged.rel_l2.value /= 4;
    if (is_over_limit(judged, runner.spec.rules)) runner.result.accuracy->outputs.push_back(error);
  }
}

void check_first_seed(Visit& visit) {
  visit.prepare({});
  for (Seat* seat : visit.seats()) {
    if (const auto inspection = visit.call_and_inspect(*seat, false)) check_repeat(*seat, *inspection);
  }
}

void record_own_definition(Visit& visit, Seat& head) {
  Runner& runner = *head.runner;
  std::vector<protocol::Trial> trials(1);
  if (runner.spec.rules.checks.probes) {
    for (const protocol::Probe& probe : head.description.probes) trials.push_back({0, probe});
  }
  ErrorPool own;
  const bool recorded = visit.attempt(head, [&](WorkerProcess& side) {
    const Patience limit{runner.spec.compile_timeout_s, "compile_timeout"};
    side.ask(protocol::Stage{visit.staging()}, limit);
    for (const protocol::Trial& trial : trials) {
      side.ask(protocol::Prepare{trial}, limit);
      side.ask(protocol::CallOnce{}, Visit::patience(head, 1));
      const protocol::Inspection inspection = side.ask(protocol::Inspect{}, limit);
      for (const Fault& fault : inspection.faults) runner.add_fault(fault);
      own.add(inspection.outputs);
    }
  });
  if (!recorded || !runner.result.accuracy) return;

  std::vector<OutputError> outputs = own.accuracy().outputs;
  for (const OutputError& refereed : runner.result.accuracy->outputs) {
    const auto same = std::find_if(outputs.begin(), outputs.end(), [&](const OutputError& error) {
      return error.output == refereed.output && error.probe == refereed.probe;
    });
    if (same == outputs.end()) {
      if (is_over_limit(refereed, runner.spec.rules)) outputs.push_back(refereed);
      continue;
    }
    // The errors stay those against the base's reference, unless the head fails its own.
    if (is_over_limit(*same, runner.spec.rules) && !is_over_limit(refereed, runner.spec.rules) &&
        same->elements >= 64)
      continue;
    same->rel_l2 = refereed.rel_l2;
    if (refereed.scaled) same->scaled = refereed.scaled;
    same->max_abs = refereed.max_abs;
    same->elements = refereed.elements;
  }
  runner.result.accuracy->outputs = outputs;
}

}  // namespace opgate::measure
