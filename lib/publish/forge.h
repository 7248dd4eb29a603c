// A forge gets one comment and one commit status for each report. Forges differ in data alone.
#pragma once

#include "publish/change.h"
#include "publish/client.h"
#include "publish/target.h"

namespace opgate::publish {

struct CommitStatus {
  Outcome outcome;
  std::string name;
  std::string description;
  std::string url;  ///< may be empty
};

struct Forge {
  std::string api;  ///< without a last slash
  std::vector<std::string> headers;
  Manners manners;
  repo::CiJob change;

  /// Paths below `api`. In them {pull} stands for the pull request's number.
  std::string pull_path;
  std::string open_pulls_path;
  std::string comments_path;
  std::string comment_path;  ///< the comment's id follows
  std::string status_path;   ///< the commit follows
  std::string update_method;
  /// JSON pointers: a pull request's head commit, the token's login, a comment's author's login.
  std::string head_pointer;
  std::string login_pointer;
  std::string author_pointer;

  std::size_t comment_bytes = 0;
  /// Who writes with a token that may not ask who it is; empty where every token should be able to.
  std::string usual_author;
  /// Gitea answers 500 for a pull request or commit that it does not know.
  bool errs_on_unknown = false;
  std::string (*status_body)(const CommitStatus&, const repo::CiJob&) = nullptr;

  std::string token_variable;
  /// What a refusal says that the token needs.
  std::string to_comment;
  std::string to_set_status;
  std::string to_identify;
};

std::unique_ptr<PostTarget> forge_target(Forge forge, const Settings& settings);

/// The API's address from a flag or variable. A bare server's address gets `usual_path`.
std::string api_address(const std::string& given, std::string_view source, std::string_view usual_path);

}  // namespace opgate::publish
