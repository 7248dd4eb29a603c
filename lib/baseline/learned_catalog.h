// An audit loads nobody's provider, yet needs the ids that a run would give. Baselines show how they look.
#pragma once

#include "audit/snapshot.h"

namespace opgate::audit {

/// The operators of `known`, and for every other one of the snapshots the order of its shape and the options'
/// defaults, as far as their baselines show them. Else the order is the first that a suite has. It has no
/// implementations, so that a case is skipped only where the suite says so.
Catalog learn_catalog(const Catalog& known, const std::vector<const Snapshot*>& snapshots);

}  // namespace opgate::audit
