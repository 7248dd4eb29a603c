// `audit --log`: every change of a limit or a baseline in a project's history.
#pragma once

#include "audit/watched_files.h"
#include "model/limit_change.h"
#include "repo/commit_log.h"

namespace opgate::audit {

struct LogRequest {
  Catalog catalog;
  std::optional<Moment> since_date;
  std::string since_commit;          ///< it and its ancestors are left out
  std::vector<std::string> filters;  ///< on case ids, and on the paths of what has no case
  WatchedFileFlags watch;
  std::optional<DeviceKind> only_device;
};

struct LogEntry {
  std::shared_ptr<const repo::Commit> commit;
  /// Its finding is accepted where the commit, or the merge that brought it, added an [[accept]] for it.
  /// An [[accept]] of something measured is an entry too, with the glob as its case and up_to as its size.
  LimitChange change;
  std::optional<double> error;  ///< the case's largest rel_l2 in the baselines of that commit
};

struct Log {
  std::vector<LogEntry> entries;   ///< newest first
  std::vector<std::string> notes;  ///< such as commits at which a file did not parse
};

/// Compares each commit with its first parent. A commit that cannot be read gets a note and is left out.
Log read_log(baseline::SnapshotReader& snapshots, const LogRequest& request);

/// Folds the cases that a commit added, and the figures that only drifted, into one entry for each file.
Log condensed(Log log);

}  // namespace opgate::audit
