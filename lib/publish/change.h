// Which change a verdict is about, as the CI's environment tells it.
#pragma once

#include "model/verdict.h"
#include "publish/settings.h"

namespace opgate::publish {

struct Change {
  std::string repository;
  std::optional<std::int64_t> pull_request;
  std::string commit;       ///< the head, and never the merge commit that a CI checks out
  bool queued = false;      ///< the commit is a merge queue's, so it is not the pull request's head
  std::string fork;         ///< where the event names no pull request: the repository whose commit it is
  std::string pipeline;     ///< the GitLab pipeline that runs on this very commit
  std::string checked_out;  ///< the commit of this job, where the verdict should be of it or of `commit`
};

/// Gitea's Actions speak this dialect too.
Change change_in_actions(const Settings& settings);
Change change_in_gitlab(const Settings& settings);

/// The change's commit or, outside CI, the one that was measured. An Error for the pass of another commit.
std::string commit_to_mark(const Change& change, const Verdict& verdict);
/// Whether the verdict is of neither the change's head nor its test merge, as a file left by an earlier job
/// is.
bool is_of_other_commit(const Change& change, const Verdict& verdict);

}  // namespace opgate::publish
