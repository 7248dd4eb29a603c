#include "publish/forge.h"
#include "publish/url.h"
#include "support/json.h"
#include "support/text.h"

namespace opgate::publish {
namespace {

std::string gitlab_status(const CommitStatus& status, const repo::CiJob& change) {
  constexpr std::size_t longest_field = 255;
  Json body = {{"state", status.outcome == Outcome::pass ? "success" : "failed"},
               {"name", status.name},
               {"description", status.description}};
  if (!status.url.empty() && status.url.size() <= longest_field) body["target_url"] = status.url;
  // Without it, GitLab may start a pipeline of its own for the status.
  if (const auto pipeline = parse_integer(change.pipeline)) body["pipeline_id"] = *pipeline;
  return compact_json(body);
}

}  // namespace

std::unique_ptr<PostTarget> gitlab_target(const Settings& settings) {
  const std::string token =
      require_secret(settings, {"GITLAB_TOKEN"},
                     "Make a project access token with the scope api: CI_JOB_TOKEN cannot post notes.");
  const repo::CiJob change = change_in_gitlab(settings);
  const std::string project = "/projects/" + percent_encode(change.repository);
  const std::string api =
      settings.api_url.value_or(first_variable({"CI_API_V4_URL"}).value_or("https://gitlab.com"));
  return forge_target(
      {.api = api_address(api, settings.api_url ? "--api-url" : "CI_API_V4_URL", "/api/v4"),
       .headers = {"PRIVATE-TOKEN: " + token, "Accept: application/json"},
       .manners = {.retry_conflicts = true},
       .change = change,
       .pull_path = project + "/merge_requests/{pull}",
       .comments_path = project + "/merge_requests/{pull}/notes",
       .comment_path = project + "/merge_requests/{pull}/notes/",
       .status_path = project + "/statuses/",
       .update_method = "PUT",
       .head_pointer = "/sha",
       .login_pointer = "/username",
       .author_pointer = "/author/username",
       .comment_bytes = 250'000,  // of 1,000,000: every later run downloads it again
       .status_body = gitlab_status,
       .token_variable = "GITLAB_TOKEN",
       .to_comment = "the scope api and at least the Reporter role; CI_JOB_TOKEN cannot post notes",
       .to_set_status = "the scope api and at least the Developer role",
       .to_identify = "the scope api; CI_JOB_TOKEN cannot post notes"},
      settings);
}

}  // namespace opgate::publish
