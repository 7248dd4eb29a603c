// A case: what to run, and the rules that it is held to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/device_kind.h"
#include "support/enum_names.h"

namespace opgate {

using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>>;
/// As it appears in a case id. A list reads 0:5:9, and a long one as its start, its length and a digest.
std::string format_value(const Value& value);

struct Parameter {
  std::string name;
  Value value;
  bool operator==(const Parameter&) const = default;
};

/// The inputs of a case that names none.
inline constexpr std::string_view default_inputs = "uniform";

/// What a sample times: a call after an L2 flush, a call whose tensors are in L2, or a graph of many calls.
enum class Timing { cold, warm, graph };
constexpr auto names_of(Timing) {
  return std::to_array<std::string_view>({"cold", "warm", "graph"});
}

/// What an operator is asked to compute, and how that is timed.
struct Problem {
  std::string op;
  std::string dtype;
  std::vector<Parameter> shape;    ///< in the operator's order
  std::vector<Parameter> options;  ///< only those that are not the default, sorted by name
  std::string inputs{default_inputs};
  Timing timing = Timing::cold;
  bool operator==(const Problem&) const = default;
};

/// `op/impl/dtype/shape[/options][/timing=MODE]`. Ids key the history for good: this spelling never changes.
std::string case_id(const Problem& problem, std::string_view impl);

/// The parts of an id. In one from another harness, `op` is the text before the first `/`. For a test or a
/// benchmark of the project's own, it is the file or program.
struct CaseIdParts {
  std::string op;
  std::string impl;
  std::string dtype;
  std::string rest;  ///< shape, options and timing

  /// The id without its implementation.
  [[nodiscard]] std::string problem() const { return op + "/" + dtype + "/" + rest; }
};
CaseIdParts split_case_id(std::string_view id);

/// Where a case comes from. The ids of the last three are `pytest/FILE::NAME`, `script/FILE::NAME` and
/// `command/PROGRAM::NAME`.
enum class Origin { provider, test, script, command };
constexpr auto names_of(Origin) {
  return std::to_array<std::string_view>({"provider", "pytest", "script", "command"});
}
Origin origin_of(std::string_view id);

/// The id of a script or command, which starts those of its cases and ends in `::`. It stands for them until
/// the program has run. Empty for the other origins.
std::string_view program_of(std::string_view id);

/// Limits on error. An empty one is not checked or, in Rules, left to the operator.
struct Tolerance {
  std::optional<double> rel_l2;
  std::optional<double> scaled;
  bool operator==(const Tolerance&) const = default;
};

/// The checks that a suite may switch off. Crashes and wrong memory accesses always fail.
struct Checks {
  bool speed = true;
  bool call_time = true;
  bool memory = true;
  bool drift = true;
  bool determinism = true;
  bool probes = true;
  bool test_speed = false;  ///< a slowdown of a test's kernels fails, and is not just a notice
  bool operator==(const Checks&) const = default;
};

/// What the suite asks of one case, with its defaults applied. An empty value leaves it to opgate or the
/// operator.
struct Rules {
  Tolerance tolerance;
  std::optional<double> threshold;  ///< paired; against a stored baseline it can only widen the default
  std::optional<double> stored_threshold;  ///< replaces the defaults against a stored baseline
  std::optional<double> memory_threshold;  ///< the share by which peak memory may grow
  std::optional<double> drift_factor;      ///< how many times the base's error counts as drift
  Checks checks;
  std::string expect_kernel;  ///< a glob that a kernel that ran must match
  bool allow_undecided = false;
  bool operator==(const Rules&) const = default;
};

struct Case {
  std::string id;
  Problem problem;
  std::string impl;
  std::string config;  ///< one of the implementation's candidates; empty for its own choice
  Rules rules;
  std::vector<std::string> tags;
  std::string skip;                ///< why it is not run; empty where it is
  double timeout_s = 10;           ///< for one call
  double compile_timeout_s = 120;  ///< for set-up, compilation and autotuning
  int line = 0;                    ///< of its table in the suite
};

}  // namespace opgate
