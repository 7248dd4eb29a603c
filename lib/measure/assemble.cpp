#include "measure/assemble.h"

#include <algorithm>

#include "judge/own_findings.h"
#include "measure/stale_build.h"
#include "stats/summary.h"
#include "support/dates.h"
#include "support/digest.h"
#include "support/installation.h"

namespace opgate::measure {
namespace {

std::optional<Estimate> rounded(std::optional<Estimate> estimate) {
  if (!estimate) return estimate;
  estimate->value = to_digits(estimate->value, 5);
  for (std::optional<double>* bound : {&estimate->low, &estimate->high}) {
    if (*bound) *bound = to_digits(**bound, 5);
  }
  return estimate;
}

CaseResult finished_case(Runner runner) {
  runner.summarise();
  CaseResult result = runner.result;
  std::erase_if(result.runs, [](const Run& run) { return run.blocks.empty(); });
  if (result.status != CaseStatus::ok) result.runs.clear();
  result.time_ns = rounded(stats::summarise_time(result.runs));
  result.call_ns = rounded(stats::summarise_call_time(result.runs));
  if (split_case_id(result.id).impl == tuned_implementation) {
    result.config = runner.spec.impl + (runner.spec.config.empty() ? "" : " " + runner.spec.config);
  }
  return result;
}

/// Only a product that is large enough to fill the device says what the device can do.
void note_peak_flops(const CaseResult& measured, Device& device) {
  const double least_flops = device.kind == DeviceKind::cuda ? 1e11 : 3e7;
  if (!measured.time_ns || measured.flops < least_flops || !judge::own_findings(measured).empty()) return;
  const CaseIdParts parts = split_case_id(measured.id);
  if (parts.op != "gemm") return;
  double& peak = device.peak_flops_per_s[parts.dtype];
  peak = std::max(peak, to_digits(*measured.flops / measured.time_ns->value * 1e9, 4));
}

std::vector<std::string> fallback_notes(const Session::State& state, Timer timer) {
  const Refusals& refusals = state.refusals;
  std::vector<std::string> notes = state.notes;
  if (timer == Timer::events) {
    notes.push_back(fmt::format(
        "CUPTI cannot be used ({}), so CUDA events give the times: they read 2 to 3 µs high, "
        "take in the launch, name no kernels, see no allocations, and are never compared with CUPTI's.",
        refusals.cupti.value_or("")));
  }
  if (refusals.processes) {
    notes.push_back(fmt::format(
        "Only one process can use the device ({}), so the code under test checks its own outputs{}.",
        *refusals.processes,
        state.base
            ? ", and the sides run one after the other, held to the wider threshold of a stored baseline"
            : ""));
  } else if (refusals.sharing) {
    notes.push_back(fmt::format(
        "Buffers cannot be shared between processes ({}), so the code under test checks its own outputs{}.",
        *refusals.sharing,
        state.base ? ", and the threshold is wider, since the sides' buffers differ" : ""));
  }
  return notes;
}

void note_checkout(const Checkout& checkout, RunInfo& info) {
  info.notes.insert(info.notes.end(), checkout.notes.begin(), checkout.notes.end());
  if (std::optional<std::string> stale = stale_build(checkout, info.environment.device.kind))
    info.notes.push_back(std::move(*stale));
}

}  // namespace

RunInfo begin_info(const Session::State& state, Member& member, const Selection& selection) {
  const Checkout& checkout = member.checkout();
  RunInfo info{random_id(), format_moment(now()), fmt::format("opgate {}", opgate_version())};
  info.source = checkout.source;
  info.suite = {checkout.suite.name,
                checkout.location.built_in
                    ? ""
                    : checkout.location.file.lexically_relative(checkout.top).generic_string(),
                checkout.suite.digest};
  info.selection = selection;
  info.environment = member.opened().environment;
  info.shared_buffers = !state.refusals.sharing;
  return info;
}

void finish_result(Session::State& state, const std::vector<Entry>& entries, bool base_side, Result& result) {
  RunInfo& info = result.info;
  for (const Entry& entry : entries) {
    if (!entry.measured || (base_side && !entry.base)) continue;
    const Runner& runner = base_side ? *entry.base : entry.head;
    if (runner.running() && !runner.result.accuracy) continue;  // a base whose head ended before its turn
    note_peak_flops(result.cases.emplace_back(finished_case(runner)), info.environment.device);
  }
  (base_side ? state.base_member() : state.head_member()).describe(info);
  state.watch.describe(info.environment);
  info.shared_buffers = !state.refusals.sharing;
  info.notes = fallback_notes(state, info.environment.timer);
  if (!base_side && borrows_built_in(state.head, info.environment.device.kind)) {
    info.notes.emplace_back(
        "This checkout has no build of the built-in provider, so the running opgate's took its place.");
  }
  // Reports show the head's notes alone, so those have the base's too.
  if (state.base) note_checkout(*state.base, info);
  if (!base_side) note_checkout(state.head, info);
  info.duration_s = to_digits(state.elapsed.seconds(), 3);
}

std::optional<double> time_copy(Crew& crew) {
  // On a CPU, calls are timed with a warm cache, so a copy through memory is no yardstick for them.
  const Device& device = crew.side(0).opened().environment.device;
  if (device.kind != DeviceKind::cuda) return std::nullopt;
  try {
    crew.start();
    crew.reserve(arena_step(device));
    return to_digits(crew.referee_of(0).process().ask(protocol::TimeCopy{}, housekeeping), 4);
  } catch (const WorkerFailure&) {
    return std::nullopt;  // the cases will meet the same lack of memory, and name it
  }
}

}  // namespace opgate::measure
