// Keeps a history beyond the machine that recorded it.
#pragma once

#include "history/branch.h"

namespace opgate::history {

struct Synced {
  std::size_t pulled = 0;
  std::size_t pushed = 0;
  bool branch_exists = true;
  std::vector<std::string> problems;  ///< files that cannot be read, and so are neither indexed nor pushed
};

/// Leaves the union of both sides' result files on both, and the index up to date. A damaged local file is
/// replaced by the branch's copy.
Synced sync(const fs::path& db, Branch branch, bool push);

}  // namespace opgate::history
