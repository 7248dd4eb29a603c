#pragma once

#include "measure/pool.h"

namespace opgate::measure {

/// One side's part in one case, over all the visits to it.
struct Runner {
  Case spec;  ///< with `tuned` replaced by its choice
  CaseResult result;
  std::string hint;  ///< for its autotuner
  ErrorPool errors;
  /// Under its own definition of the operator, where the referee has the other side's.
  std::optional<ErrorPool> own_errors;
  std::map<std::string, Leniency> leniencies;  ///< by output
  std::int64_t checked_calls = 0;
  bool held_to_base = false;
  std::map<std::string, double> kernel_ns;

  explicit Runner(Case from) : spec(std::move(from)) {
    result.id = spec.id;
    result.tags = spec.tags;
    result.rules = spec.rules;
    result.line = spec.line;
    if (!spec.skip.empty()) end(CaseStatus::skipped, spec.skip);
  }

  [[nodiscard]] bool running() const { return result.status == CaseStatus::ok; }
  void end(CaseStatus status, std::string cause) {
    result.status = status;
    result.message = std::move(cause);
  }
  /// Brings the result's accuracy and kernels up to date with what has been seen.
  void summarise();
  /// The first of each kind says all that a reader needs.
  void add_fault(const Fault& fault) {
    for (const Fault& known : result.faults) {
      if (known.kind == fault.kind) return;
    }
    result.faults.push_back(fault);
  }
};

}  // namespace opgate::measure
