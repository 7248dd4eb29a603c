// Questions to git's log: which commits changed some files, and where the suite lay before it was moved.
#pragma once

#include "repo/work_tree.h"
#include "support/dates.h"

namespace opgate::repo {

struct Commit {
  std::string id;
  std::vector<std::string> parents;
  std::string author;
  Moment date;
  std::string subject;
  std::vector<std::string> files;  ///< that differ from the first parent's, of those asked for
};

/// The paths that the suite has had, the present one first.
std::vector<std::string> suite_paths(const WorkTree& work_tree);

/// The commits of `range` that changed a file that matches a glob, newest first.
std::vector<Commit> commits_touching(const Git& git, const std::string& range,
                                     const std::vector<std::string>& globs);

/// The ids of `commit` and its first-parent ancestors that changed `file`, newest first.
std::vector<std::string> commits_changing(const Git& git, const std::string& commit, const std::string& file);

bool is_shallow(const Git& git);

}  // namespace opgate::repo
