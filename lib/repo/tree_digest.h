// Tells working trees of one commit apart.
#pragma once

#include "repo/checkout.h"
#include "support/git.h"

namespace opgate::repo {

/// The tracked paths, submodules among them, at which the work tree differs from the commit.
std::vector<std::string> files_changed_since(const Git& git, const std::string& commit);

/// A digest of how the tracked files differ from HEAD, inside submodules too.
std::string digest_of_tracked_changes(const Git& git);

/// Adds to `source.changes` the sources that git does not track: without a repository, all of them. This
/// walks the whole tree, so it is for shards alone.
void add_untracked_sources(Checkout& checkout);

}  // namespace opgate::repo
