#include <fmt/format.h>

#include <algorithm>

#include "audit/suite_changes.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

Change suite_weakened(const Comparison& comparison, std::string metric, std::string message) {
  return {Direction::looser,
          {.kind = FindingKind::check_weakened,
           .message = std::move(message),
           .metric = std::move(metric),
           .file = comparison.head.suite_file}};
}

/// The words of `before` that no glob of `after` stands for.
std::string dropped_words(std::vector<std::string> before, const std::vector<std::string>& after) {
  std::erase_if(before,
                [&](const std::string& word) { return !after.empty() && passes_filters(after, word); });
  return join(before, ", ");
}

bool lets_undecided_through(const CaseList& cases) {
  return std::any_of(device_kinds.begin(), device_kinds.end(), [&](DeviceKind device) {
    const std::vector<Case>& list = cases.on(device);
    return std::any_of(list.begin(), list.end(), [](const Case& c) { return c.rules.allow_undecided; });
  });
}

}  // namespace

Changes suite_wide_changes(const Comparison& comparison, const CaseList& head) {
  const suite::Suite& before = comparison.base.suite;
  const suite::Suite& after = comparison.head.suite;
  Changes changes;
  if (const std::string names = dropped_words(before.record_env, after.record_env); !names.empty())
    changes.push_back(
        suite_weakened(comparison, "record_env", fmt::format("Results no longer record {}.", names)));
  if (const std::string patterns = dropped_words(before.watch_patterns, after.watch_patterns);
      !patterns.empty()) {
    changes.push_back(suite_weakened(comparison, "patterns",
                                     fmt::format("Tolerances named {} are no longer watched.", patterns)));
  }
  // With less time more cases end undecided, which matters only where that passes.
  const std::size_t cases = std::max(head.on(DeviceKind::cpu).size(), head.on(DeviceKind::cuda).size());
  const double budget_s = suite::budget_of(after, cases);
  if (budget_s < suite::budget_of(before, cases) && lets_undecided_through(head)) {
    changes.push_back(
        suite_weakened(comparison, "budget",
                       fmt::format("The budget was cut to {} s, while undecided cases pass.", budget_s)));
  }
  return changes;
}

}  // namespace opgate::audit
