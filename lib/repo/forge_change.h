// What a forge's CI says of the change that a job is for.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace opgate::repo {

struct PullRequest {
  std::string queue_base;            ///< in a merge queue, the commit that the change was put on
  std::string own_head;              ///< the last commit of the pull request, which a test merge has second
  std::vector<std::string> targets;  ///< the branch that it goes into: as a ref, and as the forge last saw it
};

/// From the variables of GitHub Actions, Gitea Actions or GitLab CI; nothing where the job is for no change.
std::optional<PullRequest> pull_request_in_ci();

}  // namespace opgate::repo
