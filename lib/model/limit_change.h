// One difference in a limit between two versions of a project: in its suite, a baseline or a test's source.
#pragma once

#include <cmath>
#include <vector>

#include "model/finding.h"

namespace opgate {

/// `drifted` is a figure of a baseline that moved by less than its threshold.
enum class Direction { looser, tighter, added, drifted };
constexpr auto names_of(Direction) {
  return std::to_array<std::string_view>({"looser", "tighter", "added", "drifted"});
}

struct LimitChange {
  Direction direction = Direction::looser;
  /// What changed, in words and figures. It counts as a finding only where the direction is `looser`.
  Finding finding;
  /// The baseline that shows it. Empty where the suite or a source file does.
  std::string baseline;
  std::string test;          ///< the test function that has lost a check
  bool loses_cases = false;  ///< a test runner skips or lacks them, so a run shows that by itself
};
using LimitChanges = std::vector<LimitChange>;

/// A change of a figure for which larger is looser, still without a message. An empty side has no limit.
inline LimitChange figure_change(FindingKind kind, Metric metric, std::optional<double> before,
                                 std::optional<double> after) {
  const bool looser = after.value_or(HUGE_VAL) > before.value_or(HUGE_VAL);
  return {looser ? Direction::looser : Direction::tighter,
          {.kind = kind,
           .metric = metric,
           .before = before,
           .after = after,
           .size = before > 0 && after ? std::optional(*after / *before - 1) : std::nullopt}};
}

/// A change that has words and no figures, such as a case that was added.
inline LimitChange described_change(Direction direction, FindingKind kind, Metric metric,
                                    std::string message) {
  return {direction, {.kind = kind, .message = std::move(message), .metric = metric}};
}

/// A check that was weakened or, with `looser` false, strengthened.
inline LimitChange check_change(bool looser, Metric metric, std::string message) {
  return described_change(looser ? Direction::looser : Direction::tighter, FindingKind::check_weakened,
                          metric, std::move(message));
}

}  // namespace opgate
