// Changes in what the suite sets for the run as a whole.
#include <fmt/format.h>

#include <algorithm>

#include "audit/comparison.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

/// The words of `before` that no glob of `after` stands for.
std::string dropped_words(std::vector<std::string> before, const std::vector<std::string>& after) {
  std::erase_if(before,
                [&](const std::string& word) { return !after.empty() && passes_filters(after, word); });
  return join(before, ", ");
}

bool lets_undecided_through(const CaseList& cases) {
  return std::ranges::any_of(device_kinds, [&](DeviceKind device) {
    const std::vector<Case>& list = cases.on(device);
    return std::ranges::any_of(list, [](const Case& c) { return c.rules.allow_undecided; });
  });
}

}  // namespace

LimitChanges suite_wide_changes(const Comparison& comparison, const CaseList& head) {
  const suite::Suite& before = comparison.base.suite;
  const suite::Suite& after = comparison.head.suite;
  LimitChanges changes;
  const auto weakened = [&](Metric metric, std::string message) {
    changes.push_back(check_change(true, metric, std::move(message)));
    changes.back().finding.file = comparison.head.suite_file;
  };
  if (const std::string names = dropped_words(before.record_env, after.record_env); !names.empty())
    weakened(Metric::record_env, fmt::format("Results no longer record {}.", names));
  if (const std::string names = dropped_words(before.watch_patterns, after.watch_patterns); !names.empty())
    weakened(Metric::patterns, fmt::format("Tolerances named {} are no longer watched.", names));
  // With less time more cases end undecided, which matters only where that passes.
  std::size_t cases = 0;
  for (const DeviceKind device : device_kinds) cases = std::max(cases, head.on(device).size());
  const double budget_s = suite::budget_of(after, cases);
  if (budget_s < suite::budget_of(before, cases) && lets_undecided_through(head))
    weakened(Metric::budget,
             fmt::format("The budget was cut to {} s, while undecided cases pass.", budget_s));
  return changes;
}

}  // namespace opgate::audit
