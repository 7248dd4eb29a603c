// How every command that reaches a verdict ends: it saves, prints and posts it.
#pragma once

#include "publish/settings.h"
#include "shared_flags.h"
#include "text/output_format.h"

namespace opgate::cli {

struct PostFlags : publish::Settings {
  std::vector<std::string> targets;

  /// `flag` is the name of the one that takes the targets.
  void add(const Command& command, const std::string& flag = "--post");
  /// Fails on what would stop the post, so that no measurement is spent first.
  void validate() const;
};

/// Writes -o, prints, posts, and gives the exit status.
ExitCode deliver(const Verdict& verdict, const SharedFlags& shared, const PostFlags& post);

/// Posts a verdict that the file `saved` holds, if any does. Nothing where every target took it; else the
/// exit status.
std::optional<ExitCode> post_verdict(const Verdict& verdict, const PostFlags& post, const fs::path& saved);

/// Shows what would be posted, after a verdict printed in `format`, which is empty where none was.
void preview_post(const Verdict& verdict, const PostFlags& post, std::optional<OutputFormat> format);

}  // namespace opgate::cli
