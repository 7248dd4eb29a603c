// A project on disk, and its past where git has one.
#pragma once

#include <functional>

#include "audit/snapshot.h"

namespace opgate::audit {

class Checkout {
 public:
  explicit Checkout(const suite::Location& location);

  [[nodiscard]] const std::string& suite_file() const { return suite_file_; }
  [[nodiscard]] const FolderTree& tree() const { return tree_; }
  /// Null outside a git repository.
  [[nodiscard]] GitObjects* objects() const { return objects_.get(); }
  /// An Error outside one, which says what `purpose` needed it.
  [[nodiscard]] GitObjects& require_objects(std::string_view purpose) const;
  /// A path or glob of the command line, as git names it.
  [[nodiscard]] std::string from_top(const std::string& path) const;
  SnapshotReader& reader() { return reader_; }

  /// The files as they are on disk.
  Snapshot now() { return reader_.read(tree_, suite_file_); }
  /// Where the suite that is now at suite_file() was at a commit.
  std::string suite_file_at(const std::string& commit);
  /// The files at a commit. One that does not parse comes from the last first parent where it did, and
  /// `problems` gets a sentence on that.
  Snapshot at(const std::string& commit, const std::string& suite_file, std::vector<std::string>& problems);
  /// The first parents of a commit, itself included, that changed the file; newest first.
  [[nodiscard]] std::vector<std::string> commits_changing(const std::string& commit,
                                                          const std::string& file) const;

 private:
  /// `read` throws an Error where the tree's `file` does not parse.
  void read_last_sound(const std::string& commit, const std::string& file,
                       const std::function<void(const Tree&)>& read, std::vector<std::string>& problems);

  std::unique_ptr<GitObjects> objects_;
  fs::path root_;
  std::string suite_file_;
  FolderTree tree_;
  SnapshotReader reader_;
};

}  // namespace opgate::audit
