// Two snapshots in, every change of a limit or a baseline out. Nothing here reads a file.
#pragma once

#include "audit/change.h"
#include "audit/snapshot.h"

namespace opgate::audit {

struct Comparison {
  const Snapshot& base;
  const Snapshot& head;
  /// What is known of the providers. Operators that it lacks are learned from the ids in the baselines.
  const Catalog& catalog;
  /// Figures of this very run, which stand in for the baseline of their device.
  std::optional<Record> base_run;
  std::optional<Record> head_run;
  /// Empty: both kinds. A run on one device still answers for the limits of the other.
  std::optional<DeviceKind> only_device;
};

Changes compare(const Comparison& comparison);

/// The snapshot's cases under the ids that a run would give them, as far as those can be known.
std::vector<Case> cases_of(const Snapshot& snapshot, const Catalog& catalog, DeviceKind device);

}  // namespace opgate::audit
