#include "measure/runner.h"

#include <algorithm>

#include "judge/own_findings.h"

namespace opgate::measure {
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
    same->rel_l2 = error.rel_l2;
    if (error.scaled) same->scaled = error.scaled;
    same->max_abs = error.max_abs;
    same->elements = error.elements;
    same->bias = error.bias;
    same->lost_non_finite = error.lost_non_finite;
  }
  return own;
}

}  // namespace

void Runner::summarise() {
  result.kernels.clear();
  for (const auto& [kernel, ns] : kernel_ns) result.kernels.push_back(kernel);
  std::ranges::stable_sort(result.kernels, std::greater(),
                           [&](const std::string& kernel) { return kernel_ns.at(kernel); });
  if (!result.accuracy) return;
  Accuracy& accuracy = *result.accuracy = errors.accuracy(spec.rules);
  if (own_errors)
    accuracy.outputs =
        under_own_definition(own_errors->accuracy(spec.rules).outputs, accuracy.outputs, spec.rules);
  for (OutputError& error : accuracy.outputs) {
    if (const auto found = leniencies.find(error.output); found != leniencies.end() && error.probe.empty())
      error.leniency = found->second;
  }
  accuracy.calls = checked_calls;
  accuracy.held_to_base = held_to_base && std::ranges::any_of(accuracy.outputs, [](const OutputError& error) {
                            return error.sample.has_value();
                          });
}

}  // namespace opgate::measure
