// The source files whose tolerances are audited.
#pragma once

#include <set>

#include "audit/checkout.h"
#include "audit/source_changes.h"

namespace opgate::audit {

/// What the command line adds to a suite's [audit].
struct WatchFlags {
  std::vector<std::string> globs;  ///< from the current folder
  std::vector<std::string> patterns;
};

struct Watch {
  std::vector<std::string> globs;  ///< from the top
  Patterns patterns;
};

/// What any of the snapshots or the flags name, so that a change cannot unwatch its own tests.
Watch watch_of(const Checkout& checkout, const std::vector<const Snapshot*>& snapshots,
               const WatchFlags& flags);

/// An Error for a glob of the flags that matches none of the paths.
void require_matches(const Checkout& checkout, const WatchFlags& flags, const std::set<std::string>& paths);

/// The tolerances that differ between two trees, and the files that the head's suite stops watching.
/// A glob of the flags that matches no file on either side is an Error.
Changes watched_changes(const Checkout& checkout, const Tree& base_tree, const Snapshot& base,
                        const Snapshot& head, const WatchFlags& flags, std::vector<std::string>& notes);

}  // namespace opgate::audit
