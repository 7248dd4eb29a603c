#pragma once

#include <optional>
#include <string>

#include "support/enum_names.h"

namespace opgate {

/// Worst first, which is the order of reports. Those before `base_crashed` fail; the rest are notices.
enum class FindingKind {
  crashed,
  timed_out,
  out_of_bounds,
  non_finite,
  input_changed,
  over_tolerance,
  less_accurate,
  nondeterministic,
  tolerance_loosened,
  threshold_loosened,
  check_weakened,
  case_removed,
  baseline_worsened,
  missing,
  fallback,
  slower,
  more_memory,
  base_crashed,  ///< the case works in the head, but could not be compared
  faster,
  more_accurate,
  error_changed,  ///< the error grew, but stays under the floor of the drift check
  kernel_changed,
  environment_changed,
  new_case,
  unused_accept,  ///< an [[accept]] that matches nothing, or has no reason
  above_peak,     ///< faster than the device can be: the measurement or the operator's counts are wrong
};
constexpr auto names_of(FindingKind) {
  return std::to_array<std::string_view>({"crashed",
                                          "timed-out",
                                          "out-of-bounds",
                                          "non-finite",
                                          "input-changed",
                                          "over-tolerance",
                                          "less-accurate",
                                          "nondeterministic",
                                          "tolerance-loosened",
                                          "threshold-loosened",
                                          "check-weakened",
                                          "case-removed",
                                          "baseline-worsened",
                                          "missing",
                                          "fallback",
                                          "slower",
                                          "more-memory",
                                          "base-crashed",
                                          "faster",
                                          "more-accurate",
                                          "error-changed",
                                          "kernel-changed",
                                          "environment-changed",
                                          "new",
                                          "unused-accept",
                                          "above-peak"});
}
constexpr bool is_failure(FindingKind kind) {
  return kind < FindingKind::base_crashed;
}
/// Crashes and wrong memory accesses cannot be accepted.
constexpr bool is_acceptable(FindingKind kind) {
  return kind > FindingKind::input_changed && kind <= FindingKind::base_crashed;
}

/// One thing that the gate noticed.
struct Finding {
  FindingKind kind = FindingKind::crashed;
  std::string case_id;  ///< empty where it is about no one case
  std::string message;  ///< one sentence, with the figures
  std::string metric;   ///< what `before` and `after` are: time_ns, call_ns, rel_l2, scaled, threshold, ...
  std::optional<double> before;
  std::optional<double> after;
  /// How much worse, as `up_to` counts it: after / before - 1, or for over-tolerance error / limit - 1.
  std::optional<double> size;
  std::string evidence;  ///< what else changed with it
  std::string file;      ///< relative to the top of the repository, where there is one
  int line = 0;
  bool accepted = false;
  std::string reason;          ///< the acceptance's
  bool environmental = false;  ///< base and head share it, so it is not charged to the change

  [[nodiscard]] bool fails() const { return is_failure(kind) && !accepted && !environmental; }
  [[nodiscard]] bool leaves_undecided() const { return kind == FindingKind::base_crashed && !accepted; }
  bool operator==(const Finding&) const = default;
};

/// An [[accept]] of the suite.
struct Acceptance {
  std::string cases;  ///< a glob on case ids or, for a finding in a watched file, on its path
  FindingKind finding = FindingKind::slower;
  std::optional<double> up_to;  ///< the largest Finding::size that it lets through
  std::string reason;
  int line = 0;
  bool operator==(const Acceptance&) const = default;
};

}  // namespace opgate
