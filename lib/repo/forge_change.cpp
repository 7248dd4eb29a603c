#include "repo/forge_change.h"

#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"

namespace opgate::repo {
namespace {

std::string text_in_event(const Json& event, const char* pointer) {
  const Json::json_pointer place(pointer);
  return event.contains(place) && event[place].is_string() ? event[place].get<std::string>() : "";
}

void add_target(PullRequest& change, std::string_view prefix, const std::string& name) {
  if (!name.empty()) change.targets.push_back(std::string(prefix) + name);
}

PullRequest github_change() {
  PullRequest change;
  const std::optional<std::string> file = variable("GITHUB_EVENT_PATH");
  const Json event = file ? parse_json(read_text(*file), *file) : Json::object();
  change.queue_base = text_in_event(event, "/merge_group/base_sha");
  change.own_head = text_in_event(event, "/pull_request/head/sha");
  add_target(change, "origin/",
             variable("GITHUB_BASE_REF").value_or(text_in_event(event, "/pull_request/base/ref")));
  add_target(change, "", text_in_event(event, "/pull_request/base/sha"));
  return change;
}

PullRequest gitlab_change() {
  PullRequest change;
  // These two are set only where the job runs on GitLab's own merge of the change.
  change.own_head = variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").value_or("");
  const std::string target = variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA").value_or("");
  if (variable("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train") change.queue_base = target;
  add_target(change, "", target);
  add_target(change, "", variable("CI_MERGE_REQUEST_DIFF_BASE_SHA").value_or(""));
  if (change.targets.empty())
    add_target(change, "origin/", variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").value_or(""));
  return change;
}

}  // namespace

std::optional<PullRequest> pull_request_in_ci() {
  for (const auto read : {github_change, gitlab_change}) {
    PullRequest change = read();
    if (!change.queue_base.empty() || !change.targets.empty()) return change;
  }
  return std::nullopt;
}

}  // namespace opgate::repo
