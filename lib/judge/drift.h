// Whether a case's error moved from the base's.
#pragma once

#include "model/measurement.h"

namespace opgate::judge {

/// Harmless reorderings of a sum move an error by up to about 1.5 times, and a doubling must show through
/// the noise of the estimate.
inline constexpr double default_drift_factor = 1.7;

/// less-accurate, error-changed or more-accurate, for the output that moved most. `accepted` is the share by
/// which merged acceptances let the base's error grow.
std::optional<Finding> error_drift(const CaseResult& base, const CaseResult& head, double accepted);

}  // namespace opgate::judge
