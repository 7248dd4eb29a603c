#include "repo/describe_source.h"

#include "repo/ci_job.h"
#include "repo/tree_digest.h"
#include "support/text.h"

namespace opgate::repo {

Source describe_source(const Git& git) {
  Source source;
  const std::string status =
      git.output({"--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"});
  for (const std::string& line : split(status, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (!line.starts_with("# ")) {
      source.dirty = true;
    } else if (words.size() == 3 && !words[2].starts_with('(')) {
      if (words[1] == "branch.oid") source.commit = words[2];
      if (words[1] == "branch.head") source.branch = words[2];
    }
  }
  if (source.dirty) source.changes = digest_of_tracked_changes(git);
  if (source.branch.empty()) source.branch = branch_in_ci();
  source.pull_request = pull_request_in_ci();
  return source;
}

}  // namespace opgate::repo
