// Tolerances in ordinary tests: which ones a change moved.
#pragma once

#include "model/limit_change.h"
#include "tolerances/patterns.h"

namespace opgate::tolerances {

/// A file on both sides of a change; empty on a side that lacks it.
struct SourceFile {
  std::string path;
  std::string before;
  std::string after;
};

/// Every tolerance that was raised or lowered, with its file and line.
/// Give all changed files at once, so that a test which moves between them is followed.
LimitChanges source_changes(const std::vector<SourceFile>& files, const Patterns& patterns);

}  // namespace opgate::tolerances
