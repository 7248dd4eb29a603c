// A place to post to. A new one is a file with a function like those below, and a line in publish.cpp.
#pragma once

#include <memory>

#include "model/verdict.h"
#include "publish/settings.h"

namespace opgate::publish {

class PostTarget {
 public:
  virtual ~PostTarget() = default;
  /// What send would send, for --dry-run. It uses no network and shows no secret.
  [[nodiscard]] virtual std::string preview(const Verdict& verdict) const = 0;
  /// An Error says what went wrong, and what to do.
  virtual void send(const Verdict& verdict, const Log& log) const = 0;
};

/// Each fails where a token or an address is missing, before there is a verdict.
std::unique_ptr<PostTarget> github_target(const Settings& settings);
std::unique_ptr<PostTarget> gitea_target(const Settings& settings);
std::unique_ptr<PostTarget> gitlab_target(const Settings& settings);
std::unique_ptr<PostTarget> slack_target(const Settings& settings);
std::unique_ptr<PostTarget> webhook_target(const Settings& settings);
std::unique_ptr<PostTarget> actions_target(const Settings& settings);

/// "opgate/SUITE/DEVICE". It names the commit status and tells one comment from another.
std::string report_name(const Verdict& verdict, const Settings& settings);

}  // namespace opgate::publish
