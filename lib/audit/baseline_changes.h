// How stored baselines differ between two snapshots.
#pragma once

#include "audit/case_list.h"
#include "audit/comparison.h"

namespace opgate::audit {

Changes baseline_changes(const Comparison& comparison, const CaseList& base, const CaseList& head);

/// The figures of one case that differ between two baselines of a device, held to the thresholds of `rules`.
Changes figure_changes(const CaseResult& before, const RunInfo& run_before, const CaseResult& after,
                       const RunInfo& run_after, const Rules& rules);

}  // namespace opgate::audit
