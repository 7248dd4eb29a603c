#pragma once

#include "measure/pool.h"

namespace opgate::measure {

/// One side's part in one case, over all the visits to it.
struct Runner {
  Case spec;  ///< with `tuned` replaced by its choice
  CaseResult result;
  std::string hint;  ///< for its autotuner
  ErrorPool errors;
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
  /// The first of each kind says all that a reader needs.
  void add_fault(const Fault& fault) {
    for (const Fault& known : result.faults) {
      if (known.kind == fault.kind) return;
    }
    result.faults.push_back(fault);
  }
};

}  // namespace opgate::measure
