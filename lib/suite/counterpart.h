// Where another commit or checkout keeps this suite. A change that moves or renames it still has a base.
#pragma once

#include "suite/location.h"
#include "support/git.h"

namespace opgate::suite {

/// Among files that a change deleted from `commit`, the one that was the suite before it became `path`,
/// holding `text`.
std::optional<std::string> former_path(const Git& git, const std::string& commit,
                                       const std::vector<std::string>& deleted, const std::string& path,
                                       const std::string& text);

/// The path at `commit` of the suite that the work tree has at `path`. Nothing where it had none.
std::optional<std::string> path_at(const Git& git, const std::string& commit, const std::string& path);

/// The suite in `folder`, which is another checkout or the folder that holds its suite. Nothing where it has
/// none. A folder that is empty is no checkout, and an Error.
std::optional<Location> counterpart_in(const fs::path& folder, const Location& own);

}  // namespace opgate::suite
