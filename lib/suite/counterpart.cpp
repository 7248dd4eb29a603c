#include "suite/counterpart.h"

#include <algorithm>
#include <functional>

#include "support/error.h"
#include "support/text.h"

namespace opgate::suite {
namespace {

/// Git's own search for renames gives up on a file that is moved and rewritten in one change.
std::optional<std::string> likeliest_suite(const std::vector<std::string>& gone, const fs::path& name,
                                           const std::function<std::string(const std::string&)>& read) {
  std::optional<std::string> found;
  for (const std::string& path : gone) {
    if (fs::path(path).filename() == name) return path;
    if (!path.ends_with(".toml") || found) continue;
    const std::string text = read(path);
    if (text.find("[[case]]") != std::string::npos || text.find("[audit]") != std::string::npos) found = path;
  }
  return found;
}

/// Where the suite lies in its own checkout, and else the deepest of the ends of that path.
std::optional<fs::path> in_same_place(const fs::path& folder, const Location& own, const fs::path& top) {
  std::optional<fs::path> found;
  fs::path below = own.file.filename();
  for (fs::path up = own.folder; up.has_relative_path(); up = up.parent_path()) {
    if (fs::is_regular_file(folder / below)) found = folder / below;
    if (top.empty() ? found.has_value() : up == top) break;
    below = up.filename() / below;
  }
  return found;
}

/// The TOML files below `folder` that `other` lacks, but for those in hidden folders.
std::vector<std::string> toml_only_in(const fs::path& folder, const fs::path& other) {
  std::vector<std::string> found;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end;
       entry != end; ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.') || path == other) entry.disable_recursion_pending();
    if (path.extension() != ".toml" || !entry->is_regular_file()) continue;
    const fs::path relative = path.lexically_relative(folder);
    if (!fs::exists(other / relative)) found.push_back(relative);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace

std::optional<std::string> former_path(const Git& git, const std::string& commit,
                                       const std::vector<std::string>& deleted, const std::string& path) {
  return likeliest_suite(deleted, fs::path(path).filename(),
                         [&](const std::string& file) { return git.file_at(commit, file).value_or(""); });
}

std::optional<std::string> path_at(const Git& git, const std::string& commit, const std::string& path) {
  if (git.file_at(commit, path)) return path;
  const std::string deleted = git.output(
      {"--no-optional-locks", "diff-index", "-z", "--name-only", "--diff-filter=D", commit, "--", "*.toml"});
  return former_path(git, commit, split(deleted, '\0'), path);
}

std::optional<Location> counterpart_in(const fs::path& folder, const Location& own) {
  const fs::path root = fs::canonical(folder);
  if (fs::is_empty(root)) {
    fail("the base {} is an empty folder, and no checkout. Check the path, and the step that should fill it.",
         display_path(folder));
  }
  const std::optional<Git> git = Git::find(own.folder);
  std::optional<fs::path> file = in_same_place(root, own, git ? git->root() : fs::path());
  if (!file && !own.built_in) {
    const auto moved =
        likeliest_suite(toml_only_in(root, git ? git->root() : own.folder), own.file.filename(),
                        [&](const std::string& path) { return read_bytes(root / path); });
    if (moved) file = root / *moved;
  }
  if (!file) return std::nullopt;
  return Location{*file, file->parent_path()};
}

}  // namespace opgate::suite
