// What was measured of one case.
#pragma once

#include <algorithm>
#include <map>

#include "model/case.h"
#include "model/finding.h"
#include "model/launch.h"

namespace opgate {

/// How samples were taken. One timer's figures are never compared with another's.
enum class Timer { unknown, cupti, events, host };
constexpr auto names_of(Timer) {
  return std::to_array<std::string_view>({"unknown", "cupti", "events", "host"});
}

/// The timer that a way of timing needs. Empty where the run's own serves.
constexpr std::optional<Timer> timer_for(Timing timing) {
  return timing == Timing::graph ? std::optional(Timer::events) : std::nullopt;
}

/// A figure with its 95% interval. The bounds are empty where there is one number to go by.
struct Estimate {
  double value = 0;
  std::optional<double> low;
  std::optional<double> high;
  bool operator==(const Estimate&) const = default;
};

/// Calls that were timed back to back.
struct Block {
  std::int64_t index = 0;  ///< paired blocks of one run and index are neighbours in time
  std::vector<double> time_ns;
  std::optional<double> call_ns;  ///< the median time on the host from call to return
  bool operator==(const Block&) const = default;
};

/// The blocks of one process.
struct Run {
  std::int64_t index = 0;
  std::vector<Block> blocks;
  std::string disturbance;  ///< a neighbour or throttling, in words; empty where none was seen
  bool starved = false;     ///< the call's threads had to share their cores with other programs
  bool apart = false;       ///< in a paired run: the sides could not take turns, and had buffers of their own
  bool operator==(const Run&) const = default;
};

/// A later call on the case's own inputs that went over a limit is stored as a probe of this name.
inline constexpr std::string_view repeats_probe = "repeats";

/// Whether errors lean one way, as those of truncation do. Each share runs from -1 to 1, and is 0 where as
/// many errors go one way as the other.
struct ErrorBias {
  std::int64_t inexact = 0;  ///< elements that differ from the reference
  double outward = 0;        ///< away from zero
  double upward = 0;
  bool operator==(const ErrorBias&) const = default;
};

/// Where a reference is computed for some rows of an output alone.
struct RowSample {
  std::int64_t sampled = 0;  ///< for each seed
  std::int64_t rows = 0;
  bool operator==(const RowSample&) const = default;
};

/// How wrong an output may be before an operator's own comparison rejects it, by kind of fault.
struct Leniency {
  std::optional<double> large_element;  ///< the width of the accepted range of the largest element
  std::optional<double> small_element;
  /// These two are for a comparison that lets one element have any value.
  std::optional<double> wrong_share;  ///< of the elements
  std::optional<double> scale;        ///< the width of the accepted range of a factor on all elements
  /// How many of a fixed list of gross faults it accepts: single elements, signs and the order.
  std::optional<std::int64_t> overlooked;
  bool operator==(const Leniency&) const = default;
};

/// Where an output is one comparison in a project's own test. Either of its two values may be the reference.
struct TestComparison {
  std::string file;  ///< from the top of the checkout
  int line = 0;
  std::string helper_file;  ///< defines the helper that is called there, where that is the project's own
  std::vector<std::string> dtypes;
  std::map<std::string, double> tolerance;  ///< in force, by name; larger is looser
  std::vector<double> norms;
  std::vector<double> prints;  ///< a fixed projection of each value, over its norm
  bool zeros_pass = false;
  std::int64_t size = 0;        ///< its elements, on one seed
  std::int64_t non_finite = 0;  ///< those of them that are NaN or infinite in either value
  bool ignored = false;         ///< the test would go on if it failed
  bool operator==(const TestComparison&) const = default;
};

/// The error of one output on one kind of inputs, pooled over seeds.
struct OutputError {
  std::string output;
  std::string probe;  ///< empty for the case's own inputs, which alone are checked for drift
  std::string dtype;
  Estimate rel_l2;
  /// The largest error as a share of its element's bound, or the score of the operator's own comparison.
  std::optional<double> scaled;
  double max_abs = 0;
  std::int64_t elements = 0;  ///< compared, over all seeds
  double floor = 0;           ///< drift under this rel_l2 is harmless
  bool exact = false;         ///< must equal the reference: integers, and exact probes
  Tolerance defaults;         ///< the operator's own limits
  /// Summaries of the inputs, the reference and the bounds for the first seed. They are the same on every
  /// device up to rounding, so a change in one shows a change in the operator's definition.
  std::optional<double> input_scale;
  std::optional<double> reference_print;  ///< a random projection of the reference, over its norm
  std::optional<double> reference_norm;
  std::optional<double> bound_norm;
  std::optional<Leniency> leniency;
  std::optional<ErrorBias> bias;
  std::optional<RowSample> sample;
  std::int64_t lost_non_finite = 0;     ///< elements that are finite where the reference is NaN or infinite
  std::int64_t unwritten = 0;           ///< elements that hold poison, or a wrong NaN or infinity
  std::optional<std::int64_t> far_off;  ///< under the default limits: elements off by half their own size
  /// Under the default floor: the most that another order of summation explains.
  double sequential_error = 0;
  std::int64_t call = 0;  ///< of a repeat: which call of its process it was, from 1
  std::optional<TestComparison> comparison;
  /// The errors are against the base's output where Accuracy::held_to_base, and else against its own first
  /// call's.
  bool no_reference = false;
  std::string limit_dtype;  ///< under the default limits: the narrowest dtype that went in, which they follow
  bool operator==(const OutputError&) const = default;

  [[nodiscard]] bool is_repeat() const { return probe == repeats_probe; }
  [[nodiscard]] bool on_probe_inputs() const { return !probe.empty() && !is_repeat(); }
};

/// The limits in force on an output: each of the suite's replaces the operator's. A probe's inputs are harder
/// than the case's, so there the suite's can only widen them; an exact probe stays exact.
Tolerance limits_in_force(const OutputError& error, const Rules& rules);

struct Accuracy {
  std::vector<OutputError> outputs;
  int seeds = 0;
  std::int64_t calls = 0;     ///< whose outputs were checked, in all processes; 0 where it is not recorded
  bool held_to_base = false;  ///< what no reference covers was compared with the base's output
  bool operator==(const Accuracy&) const = default;

  /// The output with the largest rel_l2 on the case's own inputs; null where there is none.
  [[nodiscard]] const OutputError* worst() const;
};

/// A breach of integrity: non-finite, out-of-bounds, input-changed or nondeterministic.
struct Fault {
  FindingKind kind = FindingKind::non_finite;
  std::string message;
  std::string probe;  ///< of a non-finite: the inputs on which it showed, as in OutputError
  bool operator==(const Fault&) const = default;
};

/// `ok` says that the case ran to its end; whether it passes is for the judge.
enum class CaseStatus { ok, skipped, crashed, timed_out };
constexpr auto names_of(CaseStatus) {
  return std::to_array<std::string_view>({"ok", "skipped", "crashed", "timed-out"});
}

struct CaseResult {
  std::string id;
  CaseStatus status = CaseStatus::ok;
  std::string message;  ///< why it was skipped, or the cause of a crash
  std::vector<std::string> tags;
  Rules rules;
  int line = 0;  ///< in the suite

  std::optional<Estimate> time_ns;  ///< follows from `runs`
  std::optional<Estimate> call_ns;
  std::vector<Run> runs;
  std::optional<double> flops;  ///< of one call
  std::optional<double> bytes;
  std::optional<std::int64_t> peak_memory;  ///< bytes: the workspace, and what a call allocates

  std::optional<Accuracy> accuracy;  ///< empty in other harnesses' results
  std::vector<Fault> faults;

  std::vector<std::string> kernels;  ///< that ran, longest first, as CUPTI names them
  std::string reported_kernel;       ///< as the implementation names it
  std::string config;                ///< what an autotuner or the tuning table chose
  bool library = false;              ///< the yardstick for the same problem's other implementations
  bool nondeterministic = false;     ///< as the implementation declares
  std::optional<std::vector<std::string>> overwrites;  ///< inputs that it may use up, where that is recorded
  std::vector<std::string> needs_earlier;  ///< cases that must run first in its process for its fault to show
  std::optional<double> cost_s;            ///< wall time of one run, for splitting a suite evenly
  std::vector<std::string> acceptances;    ///< in a baseline: digests of the [[accept]]s that it includes
  std::map<std::string, double> counters;  ///< other harnesses' other figures
  std::optional<Timer> timer;              ///< where it is not the run's
  std::vector<Launch> launches;            ///< of one call, longest first
  /// Of a script's call in a paired run: how far its returned tensors are from the base's, as rel_l2.
  std::optional<double> output_change;
  /// Of a test that crashed: each own function on the way, as a digest of its code, `+` and a statement's
  /// number.
  std::vector<std::string> failed_at;
  std::optional<Profile> profile;

  bool operator==(const CaseResult&) const = default;
  /// An output has no reference, and there was no base's output to hold it to.
  [[nodiscard]] bool has_unchecked_values() const {
    return accuracy && !accuracy->held_to_base &&
           std::ranges::any_of(accuracy->outputs, &OutputError::no_reference);
  }
  [[nodiscard]] bool is_test() const { return origin_of(id) == Origin::test; }
  /// Sets `launches`, and `kernels` from them.
  void set_launches(std::vector<Launch> of_one_call);
  /// `reported_kernel`, or else the longest kernel; empty where neither is known.
  [[nodiscard]] std::string main_kernel() const;
  /// Accuracy::worst, or null where the errors were not measured.
  [[nodiscard]] const OutputError* worst_error() const { return accuracy ? accuracy->worst() : nullptr; }
};

}  // namespace opgate
