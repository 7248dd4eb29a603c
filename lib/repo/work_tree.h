// A project's files on disk and, where it lies in a git repository, its commits.
#pragma once

#include "repo/tree.h"
#include "suite/location.h"

namespace opgate::repo {

/// Paths are as git names them, from the top. Outside a repository the top is the suite's folder.
class WorkTree {
 public:
  explicit WorkTree(const suite::Location& location);

  [[nodiscard]] const std::string& suite_file() const { return suite_file_; }
  [[nodiscard]] const FolderTree& files() const { return files_; }
  /// Null outside a git repository.
  [[nodiscard]] GitObjects* objects() const { return objects_.get(); }
  /// Like objects, but outside a repository an Error says what `purpose` needed one.
  [[nodiscard]] GitObjects& require_objects(std::string_view purpose) const;
  /// Converts a path or glob that was typed in the current folder.
  [[nodiscard]] std::string from_top(const std::string& path) const;

  /// The path that the suite had at a commit, since it may have been moved. It needs a repository.
  [[nodiscard]] std::string suite_file_at(const std::string& commit) const;

 private:
  std::unique_ptr<GitObjects> objects_;
  fs::path root_;
  std::string suite_file_;
  FolderTree files_;
};

}  // namespace opgate::repo
