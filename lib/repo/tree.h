// A project's files, in a commit or in a folder. Paths are as git names them: from the top, with `/`.
#pragma once

#include "repo/git_objects.h"

namespace opgate::repo {

class Tree {
 public:
  virtual ~Tree() = default;

  /// The bytes of a file; nothing where there is no such file.
  [[nodiscard]] virtual std::optional<std::string> read(const std::string& path) const = 0;
  /// The names of the files directly in a folder, each with its git object id, which is empty on disk.
  [[nodiscard]] virtual std::map<std::string, std::string> list(const std::string& folder) const = 0;
  /// The paths that match any of the globs.
  [[nodiscard]] virtual std::vector<std::string> find(const std::vector<std::string>& globs) const = 0;
  /// How an error names the file.
  [[nodiscard]] virtual std::string name_of(const std::string& path) const = 0;
};

class CommitTree : public Tree {
 public:
  CommitTree(GitObjects& objects, std::string commit) : objects_(&objects), commit_(std::move(commit)) {}

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const override;
  [[nodiscard]] std::map<std::string, std::string> list(const std::string& folder) const override;
  [[nodiscard]] std::vector<std::string> find(const std::vector<std::string>& globs) const override;
  [[nodiscard]] std::string name_of(const std::string& path) const override;

 private:
  GitObjects* objects_;
  std::string commit_;
};

class FolderTree : public Tree {
 public:
  /// `folder` on disk stands for the path `stands_for`.
  explicit FolderTree(fs::path folder, fs::path stands_for = {})
      : folder_(std::move(folder)), stands_for_(std::move(stands_for)) {}

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const override;
  [[nodiscard]] std::map<std::string, std::string> list(const std::string& folder) const override;
  [[nodiscard]] std::vector<std::string> find(const std::vector<std::string>& globs) const override;
  [[nodiscard]] std::string name_of(const std::string& path) const override;

 private:
  [[nodiscard]] fs::path on_disk(const std::string& path) const;
  fs::path folder_;
  fs::path stands_for_;
};

/// "a/b" gives "a", and "b" gives "".
std::string folder_of(const std::string& path);
/// The two joined and normalised. The top itself is "".
std::string path_in(const std::string& folder, const std::string& name);
/// Globs that were written in `folder`, as globs from the top. A folder's name stands for all below it.
std::vector<std::string> globs_in(const std::string& folder, const std::vector<std::string>& globs);

}  // namespace opgate::repo
