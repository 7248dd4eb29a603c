#pragma once

#include "support/text.h"

namespace opgate {

/// The pull request of a branch of GitHub's merge queue, which is "gh-readonly-queue/BASE/pr-NUMBER-SHA".
inline std::optional<std::int64_t> queued_pull_request(std::string_view branch) {
  const std::vector<std::string> words = split(branch.substr(branch.rfind('/') + 1), '-');
  return words.size() == 3 && words[0] == "pr" ? parse_integer(words[1]) : std::nullopt;
}

}  // namespace opgate
