// Git LFS keeps a small pointer in the commit, and the file's contents elsewhere.
#pragma once

#include "support/git.h"

namespace opgate {

bool is_lfs_pointer(std::string_view bytes);

/// The contents that a pointer stands for, from the repository's store or else through git-lfs, which may
/// download them. An Error names `path` where they cannot be had. `options` go before git's subcommand.
std::string lfs_contents(const Git& git, const std::string& pointer, const std::string& path,
                         const std::vector<std::string>& options = {});

}  // namespace opgate
