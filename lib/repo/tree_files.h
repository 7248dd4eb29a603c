// The files of a working tree, and what each kind of file is for.
#pragma once

#include <set>

#include "support/git.h"

namespace opgate::repo {

enum class FileRole {
  inert,     ///< documents, baselines, and the settings of git and of CI: neither built nor run
  python,    ///< run as it is
  compiled,  ///< a source of a compiler
  recipe,    ///< a file of a build system
  binary,    ///< a shared library, or code for a GPU
  other,     ///< data, templates and scripts, which a build or a kernel may read
};
/// By the path alone, which is relative to the top of the tree.
FileRole role_of(const fs::path& path);

/// Whether the file belongs to the tree at `top`, and not to opgate or to what is installed or cached in it.
bool is_own_file(const fs::path& file, const fs::path& top);

/// A text that changes when the file is written, replaced or removed. It does not follow a symbolic link.
std::string file_stamp(const fs::path& file);

/// Paths relative to the top, of files that are on disk.
struct TreeFiles {
  explicit TreeFiles(const fs::path& top);

  std::optional<Git> git;           ///< where the top is that of a repository
  std::set<std::string> tracked;    ///< those of submodules too
  std::set<std::string> untracked;  ///< without a repository, all that lie outside a CMake build folder
  std::set<std::string> generated;  ///< ignored by git, or in a CMake build folder
};

}  // namespace opgate::repo
