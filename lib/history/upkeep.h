// Mending and thinning a history.
#pragma once

#include <optional>
#include <vector>

#include "support/files.h"

namespace opgate::history {

struct Rebuilt {
  std::int64_t runs = 0;
  std::vector<std::string> problems;  ///< one for each file that cannot be read
  fs::path old_index;                 ///< where the index was kept, since it may hold what the files lack
};

/// Makes the index anew from the result files.
Rebuilt rebuild(const fs::path& db);

/// A run is removed only if it meets every condition that is set.
struct PruneRule {
  std::string before;  ///< a date, as format_moment writes it
  /// Spares this many of each device's latest runs on the main line, and as many off it.
  std::optional<std::int64_t> keep;
  bool off_main_line = false;  ///< only runs that no trend uses
  bool dry_run = false;
};

/// Removes runs with their files, and says how many.
std::size_t prune(const fs::path& db, const PruneRule& rule);

}  // namespace opgate::history
