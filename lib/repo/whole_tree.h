// Writes out all of a commit, whatever kind of clone the user has: partial, sparse or shallow, with LFS files
// and with submodules. The tree is a repository of its own that borrows the user's objects.
#pragma once

#include "repo/checkout.h"
#include "support/git.h"

namespace opgate::repo {

/// Replaces `tree`. Where a part of the commit cannot be had, an Error names it and the cause.
void write_whole_tree(const Git& origin, const std::string& commit,
                      const std::optional<HarnessOverlay>& overlay, const fs::path& tree);

}  // namespace opgate::repo
