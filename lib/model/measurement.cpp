#include "model/measurement.h"

namespace opgate {

Tolerance limits_in_force(const OutputError& error, const Rules& rules) {
  const bool probe = error.on_probe_inputs();
  if (probe && error.exact) return error.defaults;
  const auto pick = [&](std::optional<double> suite, std::optional<double> own) {
    return !suite || (probe && own > suite) ? own : suite;
  };
  return {pick(rules.tolerance.rel_l2, error.defaults.rel_l2),
          pick(rules.tolerance.scaled, error.defaults.scaled)};
}

const OutputError* Accuracy::worst() const {
  const OutputError* found = nullptr;
  for (const OutputError& error : outputs) {
    if (error.probe.empty() && (found == nullptr || error.rel_l2.value > found->rel_l2.value)) found = &error;
  }
  return found;
}

std::string CaseResult::main_kernel() const {
  return !reported_kernel.empty() || kernels.empty() ? reported_kernel : kernels.front();
}

}  // namespace opgate
