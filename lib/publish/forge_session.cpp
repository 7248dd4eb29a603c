#include "publish/forge_session.h"

#include <algorithm>
#include <set>

#include "publish/url.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace opgate::publish {
namespace {

Json answer_of(const Response& response) {
  try {
    return parse_json(response.body, "the answer");
  } catch (const Error&) {
    fail("the answer is not JSON, so the address is not that of the forge's API. Check --api-url.");
  }
}

PostedComment comment_of(const Json& json, const Forge& forge) {
  return {percent_encode(text_at(json, "/id")), text_at(json, forge.author_pointer), text_at(json, "/body")};
}

bool is_withheld(const Response& response) {
  return response.status == 403 || response.status == 404;
}

}  // namespace

ForgeSession::ForgeSession(const Forge& forge, const Settings& settings, const Log& log)
    : forge_(forge),
      client_(Url::require(forge.api, "--api-url").origin, settings, forge.manners, log),
      pull_request_(forge.change.pull_request) {}

Request ForgeSession::request(std::string method, const std::string& path, std::string body) const {
  const std::string url = forge_.api + replace_all(path, "{pull}", std::to_string(pull_request_.value_or(0)));
  return {std::move(method), url, std::move(body), forge_.headers};
}

void ForgeSession::require_ok(const Response& response, std::string_view action,
                              std::string_view permission) const {
  if (response.ok()) return;
  std::string advice;
  if (response.status == 401) {
    advice = fmt::format(" The token in {} is wrong or has expired. It needs {}.", forge_.token_variable,
                         permission);
  } else if (response.status == 403) {
    advice = fmt::format(" The token in {} needs {}.", forge_.token_variable, permission);
  } else if (response.status == 404) {
    advice = fmt::format(
        " Check the repository, {}, and the pull request; if they exist, the token in {} needs {}.",
        forge_.change.repository, forge_.token_variable, permission);
  } else if (response.status / 100 == 3) {
    advice = " If the repository or the API has moved, name its new place.";
  }
  fail("cannot {}: {} {}.{}", action, client_.name(), client_.describe(response), advice);
}

template <class Visit>
void ForgeSession::for_each_item(const std::string& path, std::string_view action, Visit visit) {
  Request page = request("GET", path + (path.find('?') == std::string::npos ? "?" : "&") + "per_page=100");
  std::set<std::string> seen;
  while (seen.insert(page.url).second) {
    const Response response = client_.send(page);
    require_ok(response, action, forge_.to_comment);
    const Json items = answer_of(response);
    if (!items.is_array()) fail("cannot {}: the answer is not a list. Check --api-url.", action);
    for (const Json& item : items) visit(item);
    const std::optional<std::string> next = next_page(page.url, response.header("link"));
    if (!next) return;
    page.url = *next;
  }
  fail("cannot {}: the pages' links go in a circle.", action);
}

bool ForgeSession::find_pull_request(const std::string& commit) {
  for_each_item(forge_.open_pulls_path, "list the pull requests", [&](const Json& pull) {
    if (text_at(pull, forge_.head_pointer) == commit &&
        text_at(pull, "/head/repo/full_name") == forge_.change.fork) {
      pull_request_ = parse_integer(text_at(pull, "/number"));
    }
  });
  return pull_request_.has_value();
}

std::optional<std::string> ForgeSession::head_of_pull_request() {
  const Response response = client_.send(request("GET", forge_.pull_path));
  if (is_withheld(response) && !forge_.errs_on_unknown) return std::nullopt;
  require_ok(response, fmt::format("read pull request {}", pull_request_.value_or(0)), forge_.to_identify);
  const std::string head = text_at(answer_of(response), forge_.head_pointer);
  return head.empty() ? std::nullopt : std::optional(head);
}

std::optional<std::string> ForgeSession::own_login() {
  const Response response = client_.send(request("GET", "/user"));
  if (is_withheld(response) && !forge_.usual_author.empty()) return std::nullopt;
  require_ok(response, "ask whose token this is",
             response.status == 401 ? forge_.to_comment : forge_.to_identify);
  const std::string login = text_at(answer_of(response), forge_.login_pointer);
  return login.empty() ? std::nullopt : std::optional(login);
}

std::vector<PostedComment> ForgeSession::comments_that_hold(std::string_view text) {
  // By id: a comment that arrives between two pages shifts GitLab's, and shows another one twice.
  std::map<std::int64_t, PostedComment> found;
  for_each_item(forge_.comments_path, "list the comments", [&](const Json& item) {
    PostedComment comment = comment_of(item, forge_);
    const std::optional<std::int64_t> id = parse_integer(comment.id);
    if (id && comment.body.find(text) != std::string::npos) found.emplace(*id, std::move(comment));
  });
  std::vector<PostedComment> comments;
  comments.reserve(found.size());
  for (auto& entry : found) comments.push_back(std::move(entry.second));
  return comments;
}

std::optional<PostedComment> ForgeSession::create_comment(const std::string& body) {
  const Response response =
      client_.attempt(request("POST", forge_.comments_path, compact_json({{"body", body}})));
  if (client_.wait_to_retry(response)) return std::nullopt;
  require_ok(response, "post the comment", forge_.to_comment);
  return comment_of(answer_of(response), forge_);
}

bool ForgeSession::update_comment(const std::string& id, const std::string& body) {
  const Response response = client_.attempt(
      request(forge_.update_method, forge_.comment_path + id, compact_json({{"body", body}})));
  if (client_.wait_to_retry(response)) return false;
  require_ok(response, "update the comment", forge_.to_comment);
  return true;
}

void ForgeSession::delete_comment(const std::string& id) {
  const Response response = client_.send(request("DELETE", forge_.comment_path + id));
  if (response.status != 404) require_ok(response, "delete a doubled comment", forge_.to_comment);
}

void ForgeSession::set_status(const std::string& commit, const CommitStatus& status) {
  if (forge_.errs_on_unknown) {
    const std::string commit_path = replace_all(forge_.status_path, "/statuses/", "/git/commits/") + commit;
    if (client_.send(request("GET", commit_path + "?stat=false&files=false")).status == 404) {
      fail("cannot set the status: {} has no commit {}. Push it, or pass --head-commit.",
           forge_.change.repository, commit);
    }
  }
  const Response response =
      client_.send(request("POST", forge_.status_path + commit, forge_.status_body(status, forge_.change)));
  require_ok(response, "set the status of " + commit, forge_.to_set_status);
}

}  // namespace opgate::publish
