// Every change of a limit or a baseline in a project's history.
#pragma once

#include "audit/change.h"
#include "audit/commit_log.h"
#include "audit/watch.h"

namespace opgate::audit {

struct LogRequest {
  Catalog catalog;
  std::optional<Moment> since_date;
  std::string since_commit;          ///< it and its ancestors are left out
  std::vector<std::string> filters;  ///< on case ids, and on the paths of what has no case
  WatchFlags watch;
  std::optional<DeviceKind> only_device;
};

struct LogEntry {
  std::shared_ptr<const Commit> commit;
  /// Its finding is accepted where the commit, or the merge that brought it, added an [[accept]] for it.
  /// An [[accept]] of something measured is an entry too, with the glob as its case and up_to as its size.
  Change change;
  std::optional<double> error;  ///< the case's largest rel_l2 in the baselines of that commit
};

struct Log {
  std::vector<LogEntry> entries;   ///< newest first
  std::vector<std::string> notes;  ///< such as commits at which a file did not parse
};

Log read_log(Checkout& checkout, const LogRequest& request);

/// Cases that a commit added, and figures that only drifted, as one entry for each file.
Log condensed(Log log);

}  // namespace opgate::audit
