// `audit --creep`: many small or accepted steps that add up.
#pragma once

#include "audit/log.h"

namespace opgate::audit {

struct Creep {
  Finding total;                ///< from the chosen commit to HEAD
  std::vector<LogEntry> steps;  ///< oldest first; two or more
};

struct CreepReport {
  std::vector<Creep> creeps;  ///< the largest first
  std::vector<std::string> notes;
};

/// What would be a finding had it come in one change since `request.since_commit`, and came in several; and
/// the cases that several acceptances of one kind have named since.
CreepReport find_creep(baseline::SnapshotReader& snapshots, const LogRequest& request);

}  // namespace opgate::audit
