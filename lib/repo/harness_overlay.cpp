#include "repo/harness_overlay.h"

#include <algorithm>
#include <set>

#include "repo/tree_digest.h"
#include "repo/tree_files.h"
#include "support/encoding.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

/// The suite, providers and `harness` files of a commit, as git names them.
std::vector<std::string> harness_files(const Git& git, const std::string& commit,
                                       const std::string& suite_path) {
  const std::string name = fmt::format("{}:{}", commit.substr(0, 12), suite_path);
  const suite::Suite harness = suite::parse(decode_text(git.file_at(commit, suite_path).value(), name), name);
  std::vector<std::string> patterns = harness.harness;
  for (const suite::Provider& provider : harness.providers) patterns.push_back(provider.path);
  for (std::string& pattern : patterns)
    pattern = (fs::path(suite_path).parent_path() / pattern).lexically_normal();
  patterns.push_back(suite_path);
  std::vector<std::string> files = split(git.output({"ls-tree", "-r", "-z", "--name-only", commit}), '\0');
  std::erase_if(files, [&](const std::string& file) { return !passes_filters(patterns, file); });
  return files;
}

/// Where the head's work tree differs from the base with its overlay.
std::vector<std::string> remaining_differences(const Git& git, const Checkout& base) {
  const HarnessOverlay& overlay = *base.overlay;
  const std::set<std::string> laid_over(overlay.files.begin(), overlay.files.end());
  std::vector<std::string> paths =
      split(git.output({"ls-files", "-z", "--others", "--exclude-standard"}), '\0');
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });  // other repositories
  for (std::string& path : files_changed_since(git, base.source.commit)) {
    if (!laid_over.contains(path)) paths.push_back(std::move(path));
  }
  for (std::string& path : files_changed_since(git, overlay.commit)) {
    if (laid_over.contains(path)) paths.push_back(std::move(path));
  }
  return paths;
}

/// Whether code or a recipe names the file or its folder, and so may read it.
bool is_named_in_code(const Git& git, const Checkout& head, const fs::path& path) {
  std::vector<std::string> names{path.filename()};
  if (const std::string folder = path.parent_path().filename(); !folder.empty())
    names.insert(names.end(), {folder + "/", folder + "\"", folder + "'"});
  const ProgramOutput found = git.attempt({"grep", "-z", "-l", "-I", "-F", "-f", "-"}, join(names, "\n"));
  if (found.exit_code > 1) fail("git grep failed: {}", trim(found.err));
  return std::ranges::any_of(split(found.out, '\0'), [&](const std::string& file) {
    return file != path && (role_of(file) != FileRole::inert || git.root() / file == head.location.file);
  });
}

bool may_tell_sides_apart(const Git& git, const Checkout& head, const std::string& path,
                          bool same_providers) {
  const fs::path file = git.root() / path;
  if (file == head.location.file || fs::is_directory(file)) return true;  // the latter is a submodule
  switch (role_of(path)) {
    case FileRole::inert:
      return false;
    case FileRole::other:
      return is_named_in_code(git, head, path);
    case FileRole::python:
      return !same_providers;
    default:
      // A provider may compile or load it at run time, which its digest does not show.
      return !same_providers || is_named_in_code(git, head, path);
  }
}

std::string first_few(std::vector<std::string> files) {
  constexpr std::size_t most_named = 5;
  if (files.size() > most_named) {
    files.resize(most_named);
    files.emplace_back("...");
  }
  return join(files, ", ");
}

}  // namespace

HarnessOverlay plan_overlay(const Git& git, const std::string& commit, const std::string& harness,
                            const std::string& suite_path) {
  HarnessOverlay overlay{harness, harness_files(git, harness, suite_path)};
  const std::set<std::string> laid_over(overlay.files.begin(), overlay.files.end());
  const std::vector<std::string> fields =
      split(git.output({"diff-tree", "-r", "-z", "--name-status", commit, harness}), '\0');
  for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
    const std::string& path = fields[i + 1];
    if (!laid_over.contains(path)) continue;
    overlay.changed.push_back(path);
    if (fields[i] != "A" && path != suite_path) overlay.replaced.push_back(path);
  }
  return overlay;
}

std::string overlay_note(const HarnessOverlay& overlay, const std::string& commit) {
  return fmt::format("--harness-from replaced {} of {}, so a change there is not measured.",
                     first_few(overlay.replaced), commit.substr(0, 12));
}

void refuse_identical_sides(const Checkout& base, const Checkout& head, bool same_providers) {
  if (!base.overlay || base.overlay->changed.empty() || base.variables != head.variables) return;
  const Git git = Git::require(head.top, "--harness-from");
  for (const std::string& path : remaining_differences(git, base)) {
    if (may_tell_sides_apart(git, head, path, same_providers)) return;
  }
  fail(
      "--harness-from laid {} over {}, and both sides now run the same code. Leave the flag out, or move the "
      "code under test out of the providers' and the `harness` files.",
      first_few(base.overlay->changed), base.source.commit.substr(0, 12));
}

}  // namespace opgate::repo
