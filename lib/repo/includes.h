// Which sources include which files. It goes by file names alone, so it errs towards too many.
#pragma once

#include <map>

#include "repo/tree_files.h"

namespace opgate::repo {

class Includes {
 public:
  /// Reads every tracked or untracked source of a compiler.
  Includes(const fs::path& top, const TreeFiles& files);

  /// The sources that include any of `paths`, directly or through others.
  [[nodiscard]] std::set<std::string> users_of(std::vector<std::string> paths) const;

 private:
  std::map<std::string, std::set<std::string>> users_;  ///< by the included file's name
};

}  // namespace opgate::repo
