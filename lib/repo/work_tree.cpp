#include "audit/checkout.h"

#include <utility>

#include "suite/counterpart.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

std::unique_ptr<GitObjects> objects_around(const fs::path& folder) {
  std::optional<Git> git = Git::find(folder);
  return git ? std::make_unique<GitObjects>(std::move(*git)) : nullptr;
}

std::string named_from(const fs::path& root, const fs::path& path) {
  return path_in("", fs::weakly_canonical(path).lexically_relative(root).generic_string());
}

}  // namespace

Checkout::Checkout(const suite::Location& location)
    : objects_(objects_around(location.folder)),
      root_(objects_ ? objects_->git().root() : fs::weakly_canonical(location.folder)),
      suite_file_(path_in(named_from(root_, location.folder), location.file.filename().string())),
      tree_(root_) {}

GitObjects& Checkout::require_objects(std::string_view purpose) const {
  if (!objects_) Git::require(root_, purpose);
  return *objects_;
}

std::string Checkout::from_top(const std::string& path) const {
  if (fs::path(path).is_absolute()) return named_from(root_, path);
  const bool inside = is_inside(fs::current_path(), root_);
  return path_in(inside ? named_from(root_, fs::current_path()) : folder_of(suite_file_), path);
}

std::string Checkout::suite_file_at(const std::string& commit) {
  return suite::path_at(objects_->git(), commit, suite_file_).value_or(suite_file_);
}

std::vector<std::string> Checkout::commits_changing(const std::string& commit,
                                                    const std::string& file) const {
  return split(
      objects_->git().output({"--literal-pathspecs", "rev-list", "--first-parent", commit, "--", file}),
      '\n');
}

void Checkout::read_last_sound(const std::string& commit, const std::string& file,
                               const std::function<void(const Tree&)>& read,
                               std::vector<std::string>& problems) {
  std::string problem;
  try {
    return read(CommitTree(*objects_, commit));
  } catch (const Error& error) {
    problem = error.what();
  }
  for (const std::string& earlier : commits_changing(commit, file)) {
    try {
      const CommitTree tree(*objects_, earlier);
      read(tree);
      problems.push_back(fmt::format("{} The version before it stands in: {}.", problem, tree.name_of(file)));
      return;
    } catch (const Error&) {
      continue;  // broken as well: the first problem is the one to report
    }
  }
  if (objects_->git().output({"rev-parse", "--is-shallow-repository"}) == "true")
    fail("{} This shallow clone has no earlier version. Fetch one with: git fetch --unshallow origin",
         problem);
  problems.push_back(problem + " No earlier version parses either, so it counts as absent.");
}

Snapshot Checkout::at(const std::string& commit, const std::string& suite_file,
                      std::vector<std::string>& problems) {
  Snapshot snapshot{suite_file};
  read_last_sound(
      commit, suite_file, [&](const Tree& tree) { snapshot.suite = reader_.read_suite(tree, suite_file); },
      problems);
  for (const auto& listed : SnapshotReader::list_baselines(CommitTree(*objects_, commit), snapshot)) {
    const std::string file = snapshot.baseline_file(listed.first);
    std::string version = listed.second;  // of this commit's file, which is tried first
    const auto read = [&](const Tree& tree) {
      snapshot.baselines.emplace(listed.first, reader_.read_baseline(tree, file, std::exchange(version, "")));
    };
    read_last_sound(commit, file, read, problems);
  }
  return snapshot;
}

}  // namespace opgate::audit
