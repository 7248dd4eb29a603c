#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/process.h"

namespace opgate {

/// A git repository, driven through the git program.
class Git {
 public:
  /// The repository that holds `folder`; nothing where there is none, or no git.
  static std::optional<Git> find(const fs::path& folder);
  /// Like find, but an Error that says what `purpose` needed it.
  static Git require(const fs::path& folder, std::string_view purpose);

  /// The top of the work tree, where commands run.
  [[nodiscard]] const fs::path& root() const { return root_; }
  /// `path` as git names it.
  [[nodiscard]] std::string relative(const fs::path& path) const;

  /// Standard output without its last newline; an Error with git's own words on failure.
  [[nodiscard]] std::string output(const std::vector<std::string>& arguments,
                                   std::string_view input = {}) const;
  void run(const std::vector<std::string>& arguments, std::string_view input = {}) const;
  [[nodiscard]] ProgramOutput attempt(const std::vector<std::string>& arguments,
                                      std::string_view input = {}) const;

  [[nodiscard]] std::optional<std::string> find_commit(const std::string& ref) const;
  /// Like find_commit, but an Error that gives the fetch command.
  [[nodiscard]] std::string commit(const std::string& ref) const;
  /// The bytes of a file at a commit; nothing where it has no such file.
  [[nodiscard]] std::optional<std::string> file_at(const std::string& commit, const std::string& path) const;

 private:
  explicit Git(fs::path root) : root_(std::move(root)) {}
  fs::path root_;
};

}  // namespace opgate
