// Tolerances in ordinary tests: which ones a change moved.
#pragma once

#include "audit/change.h"
#include "audit/source_patterns.h"

namespace opgate::audit {

/// A file on both sides of a change; empty on a side that lacks it.
struct SourceFile {
  std::string path;
  std::string before;
  std::string after;
};

/// Give all changed files at once, so that a test which moves between them is followed.
Changes source_changes(const std::vector<SourceFile>& files, const Patterns& patterns);

class Tree;
/// Those of `paths` whose bytes differ, as text. Binary files are left out.
std::vector<SourceFile> changed_sources(const Tree& before, const Tree& after,
                                        const std::vector<std::string>& paths);

}  // namespace opgate::audit
