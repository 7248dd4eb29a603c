// How every command that reaches a verdict ends: it saves, prints and posts it.
#pragma once

#include "shared_flags.h"

namespace opgate::cli {

struct PostFlags {
  std::vector<std::string> targets;

  void add(const Command& command);
  /// Fails on what would stop the post, so that no measurement is spent first.
  void validate() const;
};

/// Writes -o, prints, posts, and gives the exit status.
ExitCode deliver(const Verdict& verdict, const SharedFlags& shared, const PostFlags& post);

}  // namespace opgate::cli
