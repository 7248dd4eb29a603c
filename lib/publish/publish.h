// Sends a verdict to forges, chats and webhooks.
#pragma once

#include <vector>

#include "publish/target.h"

namespace opgate::publish {

std::vector<std::string> target_names();

class Publisher {
 public:
  /// A name may be a list with commas. Fails on an unknown one, and on a missing token or address.
  Publisher(const std::vector<std::string>& names, const Settings& settings);

  [[nodiscard]] std::string preview(const Verdict& verdict) const;
  /// Tries every target, logs what went wrong, and gives the names of those that failed.
  [[nodiscard]] std::vector<std::string> send(const Verdict& verdict, const Log& log) const;

 private:
  std::vector<std::pair<std::string, std::unique_ptr<PostTarget>>> targets_;
};

}  // namespace opgate::publish
