#include "measure/source.h"

#include "support/text.h"

namespace opgate::measure {
namespace {

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::optional<std::string> value = variable(name)) return *value;
  }
  return "";
}

/// GitHub and Gitea run a pull request on refs/pull/N/..., and GitHub's queue on .../pr-N-SHA.
std::string pull_request_number() {
  const std::string ref = first_variable({"GITHUB_REF"});
  if (ref.starts_with("refs/pull/") && split(ref, '/').size() > 2) return split(ref, '/')[2];
  if (ref.starts_with("refs/heads/gh-readonly-queue/")) {
    const std::vector<std::string> words = split(split(ref, '/').back(), '-');
    if (words.size() > 1) return words[1];
  }
  return first_variable({"CI_MERGE_REQUEST_IID"});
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
  if (source.branch.empty())
    source.branch = first_variable({"GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"});
  source.pull_request = pull_request_number();
  return source;
}

}  // namespace opgate::measure
