// The commits that touched a project's limits, and where its suite lay at each.
#pragma once

#include "audit/checkout.h"
#include "support/dates.h"

namespace opgate::audit {

struct Commit {
  std::string id;
  std::vector<std::string> parents;
  std::string author;
  Moment date;
  std::string subject;
  std::vector<std::string> files;  ///< that differ from the first parent's, of those asked for
};

/// The paths that the suite has had, the present one first.
std::vector<std::string> suite_paths(Checkout& checkout);

/// The commits of `range` that changed a file that matches a glob, newest first.
std::vector<Commit> commits_touching(const Git& git, const std::string& range,
                                     const std::vector<std::string>& globs);

}  // namespace opgate::audit
