#include "repo/tree_files.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "suite/location.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

bool matches_any(const std::string& text, std::string_view globs) {
  return std::ranges::any_of(split(globs, ' '),
                             [&](const std::string& glob) { return glob_match(glob, text); });
}

bool holds_foreign_files(const fs::path& folder) {
  return matches_any(folder.filename(),
                     ".git .opgate .cache .triton __pycache__ site-packages dist-packages node_modules") ||
         fs::exists(folder / "pyvenv.cfg") || fs::exists(folder / "conda-meta");
}

std::set<std::string> paths_from_git(const Git& git, const std::vector<std::string>& arguments) {
  const std::vector<std::string> paths = split(git.output(arguments), '\0');
  return {paths.begin(), paths.end()};
}

}  // namespace

FileRole role_of(const fs::path& path) {
  static const std::map<std::string, FileRole> by_extension = [] {
    std::map<std::string, FileRole> roles;
    const auto add = [&](FileRole role, std::string_view extensions) {
      for (const std::string& extension : split(extensions, ' ')) roles["." + extension] = role;
    };
    add(FileRole::compiled,
        "c cc cpp cxx c++ cppm cu h hh hpp hxx cuh inc inl ipp tpp tcc def s asm ptx hip cl ispc f f90 f95 "
        "f03 cuf rs zig go pyx pxd pxi");
    add(FileRole::recipe, "cmake mk bzl bazel");
    add(FileRole::binary, "so cubin fatbin hsaco");
    add(FileRole::python, "py pyi");
    add(FileRole::inert, "md rst adoc html png jpg jpeg gif svg pdf ipynb");
    return roles;
  }();
  const std::string name = path.filename();
  if (matches_any(name,
                  "CMakeLists.txt CMakePresets.json Makefile makefile GNUmakefile meson.build setup.py "
                  "Cargo.toml BUILD"))
    return FileRole::recipe;
  if (const auto found = by_extension.find(lowercase(path.extension().string())); found != by_extension.end())
    return found->second;
  if (glob_match("*.so.*", name)) return FileRole::binary;
  const bool inert =
      matches_any(name, "README* LICENSE* NOTICE* CHANGELOG* CODEOWNERS opgate.toml") ||
      matches_any("/" + path.string(), "*/.* */docs/* */doc/* */baselines/*.json */tuning/*.json");
  return inert ? FileRole::inert : FileRole::other;
}

bool is_own_file(const fs::path& file, const fs::path& top) {
  if (!is_inside(file, top) || is_inside(file, runtime_folder())) return false;
  const fs::path real_top = fs::weakly_canonical(top);
  for (fs::path folder = fs::weakly_canonical(file).parent_path(); folder != real_top;
       folder = folder.parent_path()) {
    if (holds_foreign_files(folder)) return false;
  }
  return true;
}

std::string file_stamp(const fs::path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0) return "absent";
  return fmt::format("{} {}.{} {:o}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_mode & (S_IFMT | S_IXUSR));
}

TreeFiles::TreeFiles(const fs::path& top) : git(Git::find(top)) {
  if (git && !fs::equivalent(git->root(), top)) git.reset();
  std::set<std::string> not_ignored;
  if (git) {
    tracked = paths_from_git(*git, {"ls-files", "-z", "--recurse-submodules"});
    std::erase_if(tracked, [&](const std::string& path) { return !fs::is_regular_file(top / path); });
    not_ignored = paths_from_git(*git, {"ls-files", "-z", "--others", "--exclude-standard"});
  }
  const auto is_other_checkout = [&](const std::string& path) {
    const auto first = tracked.lower_bound(path + "/");
    if (first != tracked.end() && first->starts_with(path + "/")) return false;
    return fs::exists(top / path / ".git") || (!git && fs::exists(top / path / suite::file_name));
  };
  std::string build_folder;  // The walk is depth first, so only the latest one can hold a file.
  for (fs::recursive_directory_iterator entry(top, fs::directory_options::skip_permission_denied), end;
       entry != end; ++entry) {
    const std::string path = entry->path().lexically_relative(top);
    const bool in_build_folder = !build_folder.empty() && path.starts_with(build_folder);
    std::error_code unreadable;
    if (entry->is_directory(unreadable)) {
      if (access(entry->path().c_str(), X_OK) != 0 || holds_foreign_files(entry->path()) ||
          is_other_checkout(path)) {
        entry.disable_recursion_pending();
      } else if (!in_build_folder && fs::exists(entry->path() / "CMakeCache.txt")) {
        build_folder = path + "/";
      }
    } else if (entry->is_regular_file(unreadable) && !tracked.contains(path)) {
      (in_build_folder || (git && !not_ignored.contains(path)) ? generated : untracked).insert(path);
    }
  }
}

}  // namespace opgate::repo
