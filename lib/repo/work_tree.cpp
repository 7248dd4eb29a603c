#include "repo/work_tree.h"

#include "suite/counterpart.h"

namespace opgate::repo {
namespace {

std::unique_ptr<GitObjects> objects_around(const fs::path& folder) {
  std::optional<Git> git = Git::find(folder);
  return git ? std::make_unique<GitObjects>(std::move(*git)) : nullptr;
}

std::string named_from(const fs::path& root, const fs::path& path) {
  return path_in("", fs::weakly_canonical(path).lexically_relative(root).generic_string());
}

}  // namespace

WorkTree::WorkTree(const suite::Location& location)
    : objects_(objects_around(location.folder)),
      root_(objects_ ? objects_->git().root() : fs::weakly_canonical(location.folder)),
      suite_file_(path_in(named_from(root_, location.folder), location.file.filename().string())),
      files_(root_) {}

GitObjects& WorkTree::require_objects(std::string_view purpose) const {
  if (!objects_) Git::require(root_, purpose);
  return *objects_;
}

std::string WorkTree::from_top(const std::string& path) const {
  if (fs::path(path).is_absolute()) return named_from(root_, path);
  const bool inside = is_inside(fs::current_path(), root_);
  return path_in(inside ? named_from(root_, fs::current_path()) : folder_of(suite_file_), path);
}

std::string WorkTree::suite_file_at(const std::string& commit) const {
  return suite::path_at(objects_->git(), commit, suite_file_).value_or(suite_file_);
}

}  // namespace opgate::repo
