#include "publish/change.h"

#include "publish/json_path.h"
#include "publish/stamp.h"
#include "support/error.h"
#include "support/files.h"
#include "support/git.h"
#include "support/queue_branch.h"
#include "support/text.h"

namespace opgate::publish {
namespace {

bool is_commit_id(std::string_view text) {
  return text.size() >= 7 && text.size() <= 64 &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void read_queue(Change& change, const std::string& branch) {
  change.queued = true;
  change.pull_request = queued_pull_request(branch);
}

/// The second workflow of the recipe for forks. GitHub lists no pull request there for a fork's commit.
void read_workflow_run(Change& change, const Json& event) {
  change.commit = text_at(event, "/workflow_run/head_sha");
  const std::string cause = text_at(event, "/workflow_run/event");
  if (cause == "merge_group") return read_queue(change, text_at(event, "/workflow_run/head_branch"));
  if (cause != "pull_request" && !cause.empty()) return;
  const std::string source = text_at(event, "/workflow_run/head_repository/full_name");
  // What it does list for a fork are pull requests into that fork, whose numbers mean something else here.
  if (source.empty() || source == change.repository) {
    change.pull_request = parse_integer(text_at(event, "/workflow_run/pull_requests/0/number"));
  }
  if (!change.pull_request) change.fork = source;
}

Change with_flags(Change change, const Settings& settings, std::string_view repository_variable) {
  const bool elsewhere =
      (settings.repository && !change.repository.empty() && settings.repository != change.repository);
  if (elsewhere) change.pipeline.clear();
  // The job's commit is not that of another pull request.
  if (settings.pull_request && change.pull_request && settings.pull_request != change.pull_request) {
    change = {.repository = change.repository};
  }
  if (settings.head_commit && lowercase(*settings.head_commit) != change.commit) change.pipeline.clear();
  if (settings.head_commit) change.checked_out.clear();
  change.repository = settings.repository.value_or(change.repository);
  change.commit = lowercase(settings.head_commit.value_or(change.commit));
  if (settings.pull_request) change.pull_request = settings.pull_request;
  if (change.repository.empty())
    fail("which repository? Pass --repository OWNER/NAME, or set {}.", repository_variable);
  if (!change.commit.empty() && !is_commit_id(change.commit)) {
    fail("'{}' is no commit id. Pass --head-commit with what `git rev-parse HEAD` prints.", change.commit);
  }
  return change;
}

/// A job may rebase or merge before it measures.
bool is_checked_out_here(const std::string& commit) {
  const std::optional<Git> git = Git::find(fs::current_path());
  return git && same_commit(git->find_commit("HEAD").value_or(""), commit);
}

}  // namespace

Change change_in_actions(const Settings& settings) {
  Change change{.repository = first_variable({"GITHUB_REPOSITORY"}).value_or("")};
  const auto path = first_variable({"GITHUB_EVENT_PATH"});
  const Json event = path ? parse_json(read_text(*path), *path) : Json::object();
  if (event.contains("pull_request")) {
    change.pull_request = parse_integer(text_at(event, "/pull_request/number"));
    if (!change.pull_request) change.pull_request = parse_integer(text_at(event, "/number"));
    change.commit = text_at(event, "/pull_request/head/sha");
  } else if (event.contains("merge_group")) {
    change.commit = text_at(event, "/merge_group/head_sha");
    read_queue(change, text_at(event, "/merge_group/head_ref"));
  } else if (event.contains("workflow_run")) {
    read_workflow_run(change, event);
  } else if (!settings.pull_request) {
    change.commit = first_variable({"GITHUB_SHA"}).value_or("");
  }
  if (!event.contains("workflow_run"))
    change.checked_out = first_variable({"GITHUB_SHA"}).value_or(change.commit);
  return with_flags(std::move(change), settings, "GITHUB_REPOSITORY");
}

Change change_in_gitlab(const Settings& settings) {
  Change change{.repository = first_variable({"CI_MERGE_REQUEST_PROJECT_ID", "CI_PROJECT_ID"}).value_or("")};
  change.pull_request = parse_integer(first_variable({"CI_MERGE_REQUEST_IID"}).value_or(""));
  // The first is set where the pipeline runs on a merged result, as in a merge train.
  change.commit = first_variable({"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"}).value_or("");
  if (first_variable({"CI_COMMIT_SHA"}) == change.commit &&
      first_variable({"CI_PROJECT_ID"}) == change.repository) {
    change.pipeline = first_variable({"CI_PIPELINE_ID"}).value_or("");
  }
  change.checked_out = first_variable({"CI_COMMIT_SHA"}).value_or("");
  return with_flags(std::move(change), settings, "CI_PROJECT_ID");
}

std::string commit_to_mark(const Change& change, const Verdict& verdict) {
  const Source& source = verdict.head.source;
  if (verdict.outcome == Outcome::pass && is_of_other_commit(change, verdict) &&
      !is_checked_out_here(source.commit)) {
    fail(
        "the verdict is a pass of {}, and this job is for {}. If the file is an earlier job's, measure "
        "again; if it does stand for this commit, pass --head-commit.",
        source.commit, change.commit);
  }
  if (!change.commit.empty()) return change.commit;
  if (!is_commit_id(source.commit)) fail("the verdict names no commit. Pass --head-commit.");
  if (source.dirty) {
    fail(
        "the verdict is of uncommitted changes on top of {}. "
        "Commit them and measure again, or pass --head-commit.",
        source.commit);
  }
  return source.commit;
}

bool is_of_other_commit(const Change& change, const Verdict& verdict) {
  const std::string& measured = verdict.head.source.commit;
  return !change.checked_out.empty() && !change.commit.empty() && is_commit_id(measured) &&
         !same_commit(measured, change.commit) && !same_commit(measured, change.checked_out);
}

}  // namespace opgate::publish
