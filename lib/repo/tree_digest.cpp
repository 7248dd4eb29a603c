#include "repo/tree_digest.h"

#include <fmt/format.h>

#include <algorithm>

#include "repo/tree_files.h"
#include "support/digest.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

std::string describe_contents(const fs::path& path) {
  if (fs::is_symlink(path)) return "link " + fs::read_symlink(path).string();
  if (fs::is_regular_file(path)) return sha256_of_file(path);
  const std::optional<Git> submodule = fs::exists(path / ".git") ? Git::find(path) : std::nullopt;
  const std::optional<std::string> commit = submodule ? submodule->find_commit("HEAD") : std::nullopt;
  return commit ? *commit + digest_of_tracked_changes(*submodule) : "absent";
}

}  // namespace

std::vector<std::string> files_changed_since(const Git& git, const std::string& commit) {
  // --numstat compares contents, where --name-only would go by the index's times or else rewrite the index.
  std::vector<std::string> paths = split(git.output({"diff-index", "-z", "--numstat", "--no-renames",
                                                     "--ignore-submodules=untracked", commit, "--"}),
                                         '\0');
  for (std::string& entry : paths) entry.erase(0, entry.find('\t', entry.find('\t') + 1) + 1);
  return paths;
}

std::string digest_of_tracked_changes(const Git& git) {
  const std::optional<std::string> commit = git.find_commit("HEAD");
  const std::vector<std::string> paths =
      commit ? files_changed_since(git, *commit) : split(git.output({"ls-files", "-z"}), '\0');
  std::string text;
  for (const std::string& path : paths)
    text += fmt::format("{}\n{}\n", path, describe_contents(git.root() / path));
  return sha256(text);
}

void add_untracked_sources(Checkout& checkout) {
  if (checkout.location.built_in) return;
  const TreeFiles files(checkout.top);
  const std::vector<std::string>& harness = checkout.suite.harness;
  const auto is_source = [&](const std::string& path) {
    const FileRole role = role_of(path);
    if (role == FileRole::python || role == FileRole::compiled || role == FileRole::recipe) return true;
    // Two builds of one source may differ in their bytes, so a binary counts only where none is made.
    if (role == FileRole::binary) return !files.git && checkout.suite.build.empty();
    return !harness.empty() &&
           passes_filters(harness,
                          (checkout.top / path).lexically_relative(checkout.location.folder).string());
  };
  std::string text;
  for (const std::string& path : files.untracked) {
    if (is_source(path)) text += fmt::format("{}\n{}\n", path, sha256_of_file(checkout.top / path));
  }
  if (!text.empty()) checkout.source.changes = sha256(checkout.source.changes + text);
}

}  // namespace opgate::repo
