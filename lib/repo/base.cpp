#include "repo/base.h"

#include <algorithm>

#include "repo/ci_job.h"
#include "repo/commit_log.h"
#include "suite/counterpart.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

/// A branch may share its name with a folder of sources, which holds no suite.
bool names_folder(const suite::Location& own, const fs::path& flag) {
  if (!fs::is_directory(flag)) return false;
  const std::optional<Git> git = Git::find(own.folder);
  if (!git || !git->find_commit(flag)) return true;
  const fs::path name = own.file.filename();
  return fs::exists(flag / name) || fs::exists(flag / git->relative(own.folder) / name);
}

Base base_in_folder(const suite::Location& own, const fs::path& folder) {
  const std::optional<suite::Location> found = suite::counterpart_in(folder, own);
  const fs::path holder = fs::canonical(found ? found->folder : folder);
  if (holder == fs::weakly_canonical(own.folder))
    fail("--base {} is this very checkout. Name another one, or a commit such as HEAD.", folder.string());
  return {.folder = holder, .suite_name = (found ? *found : own).file.filename()};
}

/// Nothing where the histories are unrelated.
std::optional<std::string> merge_base(GitObjects& objects, const std::vector<std::string>& commits) {
  const Git& git = objects.git();
  std::vector<std::string> command{"merge-base", "HEAD"};
  append(command, commits);
  const ProgramOutput found = git.attempt(command);
  if (found.exit_code == 0) return std::string(trim(found.out));
  const std::vector<std::string> parents = objects.parents("HEAD");
  if (!parents.empty() && contains(commits, parents.front())) return parents.front();
  if (!is_shallow(git)) return std::nullopt;
  fail(
      "this shallow clone lacks the commit at which HEAD left {}. "
      "Fetch it with: git fetch --unshallow origin",
      commits.front());
}

std::optional<Base> base_of_forge_merge(GitObjects& objects, const CiJob& change) {
  const std::vector<std::string> parents = objects.parents("HEAD");
  if (parents.size() == 2 && parents.back() == change.own_head)
    return Base{objects.git().commit(parents.front()), {}, "the first parent of the test merge"};
  if (change.queue_base.empty()) return std::nullopt;
  return Base{objects.git().commit(change.queue_base), {}, "the base of the merge queue"};
}

Base base_of_change(GitObjects& objects, const CiJob& change) {
  if (std::optional<Base> base = base_of_forge_merge(objects, change)) return *base;
  // Either name of the target may be out of date, so both count.
  std::vector<std::string> commits;
  for (const std::string& target : change.targets) {
    if (std::optional<std::string> commit = objects.git().find_commit(target)) commits.push_back(*commit);
  }
  if (commits.empty()) commits.push_back(objects.git().commit(change.targets.back()));
  return {merge_base(objects, commits).value_or(commits.front()),
          {},
          "the merge base with " + change.targets.front()};
}

Base base_of_ref(GitObjects& objects, const std::string& ref) {
  const Git& git = objects.git();
  const std::string named = git.commit(ref);
  if (const std::optional<CiJob> change = job_for_change()) {
    const auto is_named = [&](const std::string& target) { return git.find_commit(target) == named; };
    if (std::ranges::any_of(change->targets, is_named)) return base_of_change(objects, *change);
  }
  const std::string commit = merge_base(objects, {named}).value_or(named);
  return {commit, {}, commit == named ? "" : "the merge base with " + ref};
}

}  // namespace

std::optional<Base> find_base(const suite::Location& location, const std::optional<std::string>& flag) {
  if (!flag) {
    const std::optional<CiJob> change = job_for_change();
    if (!change) return std::nullopt;
    GitObjects objects(Git::require(location.folder, "finding the base of this pull request"));
    return base_of_change(objects, *change);
  }
  if (names_folder(location, *flag)) return base_in_folder(location, *flag);
  GitObjects objects(Git::require(location.folder, fmt::format("--base {}, which is no folder,", *flag)));
  return base_of_ref(objects, *flag);
}

}  // namespace opgate::repo
