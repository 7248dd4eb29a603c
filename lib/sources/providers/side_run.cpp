#include "sources/providers/side_run.h"

#include <algorithm>

#include "judge/own_findings.h"

namespace opgate::sources {
namespace {

/// The limits and summaries of the side's own definition, with the errors against the base's reference.
std::vector<OutputError> under_own_definition(std::vector<OutputError> own,
                                              const std::vector<OutputError>& refereed, const Rules& rules) {
  const std::size_t defined = own.size();
  for (const OutputError& error : refereed) {
    const auto end = own.begin() + static_cast<std::ptrdiff_t>(defined);
    const auto same = std::find_if(own.begin(), end, [&](const OutputError& other) {
      return other.output == error.output && other.probe == error.probe;
    });
    const bool is_over = judge::is_over_limit(error, rules);
    if (same == end) {
      if (is_over) own.push_back(error);
      continue;
    }
    // One seed of a few elements is too little to fail on.
    if (!is_over && judge::is_over_limit(*same, rules) && (same->elements >= 64 || !same->defaults.rel_l2))
      continue;
    // The head has a reference now, and the base's output is no more than a second opinion.
    if (error.no_reference && !same->no_reference) continue;
    same->rel_l2 = error.rel_l2;
    if (error.scaled) same->scaled = error.scaled;
    same->max_abs = error.max_abs;
    same->elements = error.elements;
    same->bias = error.bias;
    same->unwritten = error.unwritten;
    same->far_off = error.far_off;
    same->lost_non_finite = error.lost_non_finite;
  }
  return own;
}

}  // namespace

SideRun::SideRun(Side which, std::size_t worker_index, Case from)
    : side(which), worker(worker_index), spec(std::move(from)) {
  if (!spec.skip.empty()) end(CaseStatus::skipped, spec.skip);
}

void SideRun::end(CaseStatus how, std::string cause) {
  status = how;
  message = std::move(cause);
}

void SideRun::add_faults(const std::vector<Fault>& found) {
  for (const Fault& fault : found) {
    const auto known = std::ranges::find(faults, fault.kind, &Fault::kind);
    if (known == faults.end()) {
      faults.push_back(fault);
    } else if (fault.probe.empty() && !known->probe.empty()) {
      *known = fault;  // on the case's own inputs it matters more
    }
  }
}

bool SideRun::went_wrong() const {
  const auto is_over = [&](const OutputError& error) { return judge::is_over_limit(error, spec.rules); };
  return !faults.empty() || std::ranges::any_of(errors.accuracy(spec.rules).outputs, is_over);
}

CaseResult SideRun::finished() const {
  CaseResult result{.id = spec.id,
                    .status = status,
                    .message = message,
                    .tags = spec.tags,
                    .rules = spec.rules,
                    .line = spec.line,
                    .peak_memory = peak_memory,
                    .faults = faults,
                    .reported_kernel = reported_kernel,
                    .config = config};
  if (implementation) {
    result.library = implementation->library && split_case_id(spec.id).impl != tuned_implementation;
    result.nondeterministic = implementation->nondeterministic;
    result.overwrites = description.overwritten;
    if (description.flops > 0) result.flops = description.flops;
    result.bytes = description.bytes;
  }
  result.timer = timer_for(spec.problem.timing);
  result.set_launches(per_call(launches, timed_calls));
  if (!errors_complete) return result;
  Accuracy& accuracy = result.accuracy.emplace(errors.accuracy(spec.rules));
  if (own_errors)
    accuracy.outputs =
        under_own_definition(own_errors->accuracy(spec.rules).outputs, accuracy.outputs, spec.rules);
  for (OutputError& error : accuracy.outputs) {
    if (const auto found = leniencies.find(error.output); found != leniencies.end() && error.probe.empty())
      error.leniency = found->second;
    accuracy.held_to_base = accuracy.held_to_base || (held_to_base && (error.sample || error.no_reference));
  }
  accuracy.calls = calls;
  return result;
}

}  // namespace opgate::sources
