// The requests to a forge that a comment and a status take.
#pragma once

#include "publish/forge.h"

namespace opgate::publish {

struct PostedComment {
  std::string id;
  std::string author;
  std::string body;
};

class ForgeSession {
 public:
  ForgeSession(const Forge& forge, const Settings& settings, const Log& log);

  /// The open pull request from the change's fork whose head is `commit`; it is the one in use from then on.
  bool find_pull_request(const std::string& commit);
  [[nodiscard]] std::optional<std::int64_t> pull_request() const { return pull_request_; }
  /// Nothing where the forge will not say.
  std::optional<std::string> head_of_pull_request();
  std::optional<std::string> own_login();
  /// From every page, oldest first.
  std::vector<PostedComment> comments_that_hold(std::string_view text);

  /// These two try once. After a transient error they wait and give nothing: the write may or may not have
  /// arrived, and another job may have written since, so the caller looks again.
  std::optional<PostedComment> create_comment(const std::string& body);
  bool update_comment(const std::string& id, const std::string& body);
  void delete_comment(const std::string& id);
  void set_status(const std::string& commit, const CommitStatus& status);

 private:
  [[nodiscard]] Request request(std::string method, const std::string& path, std::string body = {}) const;
  void require_ok(const Response& response, std::string_view action, std::string_view permission) const;
  template <class Visit>
  void for_each_item(const std::string& path, std::string_view action, Visit visit);

  const Forge& forge_;
  Client client_;
  std::optional<std::int64_t> pull_request_;
};

}  // namespace opgate::publish
