// GitHub, and Gitea, which has the same paths under /api/v1.
#include "publish/forge.h"
#include "publish/url.h"
#include "report/report.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace opgate::publish {
namespace {

std::string github_status(const CommitStatus& status, const repo::CiJob&) {
  // Undecided is no pass, and "pending" would promise an answer that is not coming.
  constexpr std::array states = {"success", "failure", "error"};
  Json body = {{"state", states.at(static_cast<std::size_t>(status.outcome))},
               {"context", status.name},
               {"description", status.description}};
  if (!status.url.empty()) body["target_url"] = status.url;
  return compact_json(body);
}

std::string repository_path(const std::string& repository) {
  const std::vector<std::string> parts = split(repository, '/');
  const auto is_name = [](const std::string& part) {
    return part.find_first_not_of('.') != std::string::npos && percent_encode(part) == part;
  };
  if (parts.size() != 2 || !is_name(parts[0]) || !is_name(parts[1]))
    fail("the repository must be OWNER/NAME, not '{}'.", repository);
  return "/repos/" + parts[0] + "/" + parts[1];
}

Forge with_github_paths(repo::CiJob change) {
  const std::string repository = repository_path(change.repository);
  return {.change = std::move(change),
          .pull_path = repository + "/pulls/{pull}",
          .open_pulls_path = repository + "/pulls?state=open",
          .comments_path = repository + "/issues/{pull}/comments",
          .comment_path = repository + "/issues/comments/",
          .status_path = repository + "/statuses/",
          .update_method = "PATCH",
          .head_pointer = "/head/sha",
          .login_pointer = "/login",
          .author_pointer = "/user/login",
          .comment_bytes = report::comment_bytes,
          .status_body = github_status};
}

}  // namespace

std::unique_ptr<PostTarget> github_target(const Settings& settings) {
  const std::string token =
      require_secret(settings, {"GITHUB_TOKEN", "GH_TOKEN"},
                     "In a workflow, give the step `env: {GITHUB_TOKEN: ${{ github.token }}}`.");
  Forge forge = with_github_paths(change_in_actions(settings));
  forge.api = api_address(
      settings.api_url.value_or(first_variable({"GITHUB_API_URL"}).value_or("https://api.github.com")),
      settings.api_url ? "--api-url" : "GITHUB_API_URL", "");
  forge.headers = {"Authorization: Bearer " + token, "Accept: application/vnd.github+json",
                   "X-GitHub-Api-Version: 2022-11-28"};
  forge.manners.least_throttle_wait = Seconds(60);
  forge.usual_author = "github-actions[bot]";
  forge.token_variable = first_variable({"GITHUB_TOKEN"}) ? "GITHUB_TOKEN" : "GH_TOKEN";
  const std::string forks =
      "; a fork's token is read-only, so see the recipe for forks in docs/pull-requests.md";
  forge.to_comment = "the permission `pull-requests: write`" + forks;
  forge.to_set_status = "the permission `statuses: write`" + forks;
  forge.to_identify = "the permission `pull-requests: read`";
  return forge_target(std::move(forge), settings);
}

std::unique_ptr<PostTarget> gitea_target(const Settings& settings) {
  // Gitea's Actions fill GitHub's variables. Elsewhere those hold GitHub's token, which Gitea must not get.
  const std::string actions_api = first_variable({"GITHUB_API_URL"}).value_or("");
  const bool in_its_actions = actions_api.ends_with("/api/v1");
  std::optional<std::string> api = settings.api_url ? settings.api_url : first_variable({"GITEA_API_URL"});
  if (!api && in_its_actions) api = actions_api;
  if (!api) fail("where is Gitea? Pass --api-url https://HOST/api/v1, or set GITEA_API_URL.");
  constexpr std::string_view hint =
      "Make a token with the scopes write:issue, write:repository and read:user.";
  const std::string token = in_its_actions && api == actions_api
                                ? require_secret(settings, {"GITEA_TOKEN", "GITHUB_TOKEN"}, hint)
                                : require_secret(settings, {"GITEA_TOKEN"}, hint);
  Forge forge = with_github_paths(change_in_actions(settings));
  forge.api = api_address(*api, settings.api_url ? "--api-url" : "GITEA_API_URL", "/api/v1");
  forge.headers = {"Authorization: Bearer " + token, "Accept: application/json"};
  forge.errs_on_unknown = true;
  forge.token_variable = first_variable({"GITEA_TOKEN"}) ? "GITEA_TOKEN" : "GITHUB_TOKEN";
  forge.to_comment = "the scope write:issue";
  forge.to_set_status = "the scope write:repository, and a user who may write to the repository";
  forge.to_identify = "the scopes read:user and read:repository";
  return forge_target(std::move(forge), settings);
}

}  // namespace opgate::publish
