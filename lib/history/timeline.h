// The order of runs. It comes from git's ancestry wherever git knows the commits, since dates mislead: old
// commits are measured late, and a rebase keeps the dates of what it moves.
#pragma once

#include <unordered_map>

#include "history/series.h"
#include "support/git.h"

namespace opgate::history {

enum class Standing {
  on_line,
  off_line,  ///< on another branch, or rebased away
  unknown,   ///< no commit, or one that the repository lacks
};

struct Place {
  Standing standing = Standing::unknown;
  /// Runs of one commit share it. On the line it counts commits; unknown ones come before them, by date.
  std::int64_t order = 0;
};

struct Timeline {
  std::vector<Place> places;          ///< one for each run
  std::string line;                   ///< the name of the main line, where it is known
  bool shallow = false;               ///< so an unknown commit is more likely old than rebased away
  std::optional<std::int64_t> since;  ///< the order of the commit that was asked for
};

struct Ancestor {
  std::int64_t order = 0;
  bool first_parent = false;
};
using Ancestors = std::unordered_map<std::string, Ancestor>;

/// What git knows of the main line.
struct Ancestry {
  Git git;
  std::string line;
  Ancestors ancestors;
};

/// The main line is the first parents of `branch`, or else of the repository's default branch.
/// Empty outside a repository, and in one without commits.
std::optional<Ancestry> ancestry_of(const std::optional<Git>& git, const std::optional<std::string>& branch);

/// `since` may name a commit of git's or of the runs.
Timeline timeline_of(const std::vector<PastRun>& runs, const std::optional<Ancestry>& ancestry,
                     const std::optional<std::string>& since);

/// The points on the main line, in its order. A series that git knows nothing of stays whole.
std::vector<Point> on_main_line(std::vector<Point> points, const Timeline& timeline);

}  // namespace opgate::history
