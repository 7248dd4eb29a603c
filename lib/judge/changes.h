// What changed in a case that both sides ran, its speed and error apart.
#pragma once

#include "judge/drift.h"

namespace opgate::judge {

/// The share by which peak memory may grow, where the suite sets none.
inline constexpr double default_memory_threshold = 0.05;

/// `accepted` is the share by which merged acceptances let the base's figure grow.
std::optional<Finding> memory_growth(const CaseResult& base, const CaseResult& head, double accepted);
std::optional<Finding> kernel_change(const CaseResult& base, const CaseResult& head);

}  // namespace opgate::judge
