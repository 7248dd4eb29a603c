#pragma once

#include "model/result.h"

namespace opgate::judge {

bool is_over_limit(const OutputError& error, const Rules& rules);

/// What is wrong with a case whatever the base did: its status, faults, limits and expected kernel.
std::vector<Finding> own_findings(const CaseResult& measured);

/// A notice where the case is faster than the device can be.
std::optional<Finding> peak_notice(const CaseResult& measured, const Device& device);

}  // namespace opgate::judge
