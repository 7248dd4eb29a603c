// How one case differs between two baselines of a device.
#pragma once

#include "model/limit_change.h"
#include "model/result.h"

namespace opgate::baseline {

/// The changes in time, error, peak memory and faults. One within the thresholds of `rules` is `drifted`.
LimitChanges figure_changes(const CaseResult& before, const RunInfo& run_before, const CaseResult& after,
                            const RunInfo& run_after, const Rules& rules);

/// A clause each for another main kernel and for a changed environment, where the two sides show them.
std::vector<std::string> likely_causes(const CaseResult& before, const RunInfo& run_before,
                                       const CaseResult& after, const RunInfo& run_after);

/// Joins clauses that start with "the" into one sentence, for Finding::evidence.
std::string as_evidence(const std::vector<std::string>& clauses);

}  // namespace opgate::baseline
