#include "repo/tree.h"

#include <set>

#include "support/error.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

/// Below the folder that a glob starts in, hidden folders and other checkouts are not the project's sources.
bool is_foreign_folder(const fs::path& path) {
  return path.filename().string().starts_with('.') || fs::exists(path / ".git") ||
         fs::exists(path / "pyvenv.cfg") || fs::exists(path / "CMakeCache.txt");
}

}  // namespace

std::string folder_of(const std::string& path) {
  return fs::path(path).parent_path().generic_string();
}

std::string path_in(const std::string& folder, const std::string& name) {
  const std::string path = (fs::path(folder) / name).lexically_normal().generic_string();
  return path == "." ? "" : path;
}

std::vector<std::string> globs_in(const std::string& folder, const std::vector<std::string>& globs) {
  std::vector<std::string> from_top;
  for (const std::string& glob : globs) {
    const std::string path = path_in(folder, replace_all(glob, "**/", "*"));
    from_top.push_back(path);
    if (path.find('*') == std::string::npos) from_top.push_back(path_in(path, "*"));
  }
  return from_top;
}

std::optional<std::string> CommitTree::read(const std::string& path) const {
  return objects_->file(commit_ + ":" + path);
}

std::map<std::string, std::string> CommitTree::list(const std::string& folder) const {
  return objects_->folder(commit_, folder);
}

std::vector<std::string> CommitTree::find(const std::vector<std::string>& globs) const {
  if (globs.empty()) return {};
  std::vector<std::string> paths =
      split(objects_->git().output({"ls-tree", "-r", "-z", "--name-only", commit_}), '\0');
  std::erase_if(paths, [&](const std::string& path) { return !passes_filters(globs, path); });
  return paths;
}

std::string CommitTree::name_of(const std::string& path) const {
  constexpr std::size_t short_id = 8;
  return commit_.substr(0, short_id) + ":" + path;
}

fs::path FolderTree::on_disk(const std::string& path) const {
  const fs::path relative =
      stands_for_.empty() ? fs::path(path) : fs::path(path).lexically_relative(stands_for_);
  return (folder_ / relative).lexically_normal();
}

std::optional<std::string> FolderTree::read(const std::string& path) const {
  const fs::path file = on_disk(path);
  return fs::is_regular_file(file) ? std::optional(read_bytes(file)) : std::nullopt;
}

std::map<std::string, std::string> FolderTree::list(const std::string& folder) const {
  std::map<std::string, std::string> files;
  if (!fs::is_directory(on_disk(folder))) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(on_disk(folder))) {
    if (entry.is_regular_file()) files.emplace(entry.path().filename().string(), "");
  }
  return files;
}

std::vector<std::string> FolderTree::find(const std::vector<std::string>& globs) const {
  std::set<std::string> paths;
  for (const std::string& glob : globs) {
    const std::string start = folder_of(glob.substr(0, glob.find_first_of("*?")));
    const fs::path top = on_disk(start);
    if (!fs::is_directory(top)) continue;
    fs::recursive_directory_iterator entry(top, fs::directory_options::skip_permission_denied);
    for (; entry != fs::recursive_directory_iterator(); ++entry) {
      if (entry->is_directory() && is_foreign_folder(entry->path())) entry.disable_recursion_pending();
      const std::string path = path_in(start, entry->path().lexically_relative(top).generic_string());
      if (glob_match(glob, path) && entry->is_regular_file()) paths.insert(path);
    }
  }
  return {paths.begin(), paths.end()};
}

std::string FolderTree::name_of(const std::string& path) const {
  return display_path(on_disk(path));
}

}  // namespace opgate::repo
