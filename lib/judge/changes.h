// What changed in a case that both sides ran, its speed apart.
#pragma once

#include "model/measurement.h"

namespace opgate::judge {

/// The share by which peak memory may grow, where the suite sets none.
inline constexpr double default_memory_threshold = 0.05;

/// less-accurate, error-changed or more-accurate, for the output that moved most. `accepted` is the share by
/// which merged acceptances let the base's error grow.
std::optional<Finding> error_drift(const CaseResult& base, const CaseResult& head, double accepted);
std::optional<Finding> memory_growth(const CaseResult& base, const CaseResult& head, double accepted);
std::optional<Finding> kernel_change(const CaseResult& base, const CaseResult& head);

}  // namespace opgate::judge
