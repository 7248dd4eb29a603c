#pragma once

#include "model/result.h"

namespace opgate::judge {

bool is_over_limit(const OutputError& error, const Rules& rules);

/// What is wrong with a case whatever the base did: its status, faults, limits and expected kernel.
std::vector<Finding> own_findings(const CaseResult& measured);

/// Whether it crashed, or wrote something that it must not have.
bool has_wrong_output(const CaseResult& measured);

/// The largest breach of a limit in the head, among the outputs and probes where the base has none like it.
std::optional<Finding> new_breach(const CaseResult& base, const CaseResult& head, const Rules& rules);

/// A notice where the case is faster than the device can be.
std::optional<Finding> peak_notice(const CaseResult& measured, const Device& device);

}  // namespace opgate::judge
