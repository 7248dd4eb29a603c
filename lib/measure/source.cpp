#include "measure/source.h"

#include "measure/tree_digest.h"
#include "support/queue_branch.h"
#include "support/text.h"

namespace opgate::measure {
namespace {

/// GitHub and Gitea run a pull request on refs/pull/N/...
std::string pull_request_number() {
  const std::string ref = variable("GITHUB_REF").value_or("");
  if (ref.starts_with("refs/pull/") && split(ref, '/').size() > 2) return split(ref, '/')[2];
  if (ref.starts_with("refs/heads/gh-readonly-queue/")) {
    if (const std::optional<std::int64_t> number = queued_pull_request(ref)) return std::to_string(*number);
  }
  return variable("CI_MERGE_REQUEST_IID").value_or("");
}

}  // namespace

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
  if (source.branch.empty())
    source.branch = first_variable({"GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"}).value_or("");
  source.pull_request = pull_request_number();
  return source;
}

}  // namespace opgate::measure
