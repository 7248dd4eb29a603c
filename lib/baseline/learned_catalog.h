// A case's id depends on its operator's parameter order and defaults, which only the provider declares. An
// audit runs no provider, so it infers both from the ids in the baselines.
#pragma once

#include "baseline/snapshot.h"

namespace opgate::baseline {

/// The operators of `known`, and for every other one of the snapshots the order of its shape and the options'
/// defaults, as far as their baselines show them. Else the order is the first that a suite has. It has no
/// implementations, so that a case is skipped only where the suite says so.
Catalog learn_catalog(const Catalog& known, const std::vector<const Snapshot*>& snapshots);

/// The snapshot's cases under the ids that a run would give them, as far as those can be known.
std::vector<Case> cases_of(const Snapshot& snapshot, const Catalog& catalog, DeviceKind device);

}  // namespace opgate::baseline
