// Chooses the source files whose tolerances are audited, and hands both versions to lib/tolerances.
#pragma once

#include <set>

#include "audit/case_list.h"
#include "tolerances/compare.h"

namespace opgate::audit {

/// What the command line adds to a suite's [audit].
struct WatchedFileFlags {
  std::vector<std::string> globs;  ///< from the current folder
  std::vector<std::string> patterns;
};

struct WatchedFiles {
  std::vector<std::string> globs;  ///< from the top
  tolerances::Patterns patterns;
};

/// The union of what the snapshots and the flags name, so that a change cannot stop watching its own tests.
WatchedFiles watched_files(const repo::WorkTree& work_tree, const std::vector<const Snapshot*>& snapshots,
                           const WatchedFileFlags& flags);

/// An Error for a glob of the flags that matches none of the paths.
void require_matches(const repo::WorkTree& work_tree, const WatchedFileFlags& flags,
                     const std::set<std::string>& paths);

/// The tolerances that differ between two trees, and the files that the head's suite stops watching.
/// A glob of the flags that matches no file on either side is an Error.
LimitChanges watched_changes(const repo::WorkTree& work_tree, const repo::Tree& base_tree,
                             const Snapshot& base, const Snapshot& head, const WatchedFileFlags& flags,
                             std::vector<std::string>& notes);

/// What differs in those of `paths` that are text files. The other watched files lend their constants.
LimitChanges changes_in_sources(const repo::Tree& before, const repo::Tree& after,
                                const std::vector<std::string>& paths, const WatchedFiles& watch);

}  // namespace opgate::audit
