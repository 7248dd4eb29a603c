#include "baseline/snapshot.h"

#include <algorithm>
#include <utility>

#include "model/documents.h"
#include "repo/commit_log.h"
#include "support/digest.h"
#include "support/encoding.h"
#include "support/error.h"

namespace opgate::baseline {
namespace {

/// The names of the baselines beside the suite, each with its version as repo::Tree::list gives it.
std::map<std::string, std::string> list_baselines(const repo::Tree& tree, const Snapshot& snapshot) {
  std::map<std::string, std::string> versions;
  for (const auto& [name, version] : tree.list(repo::path_in(snapshot.folder(), "baselines"))) {
    if (name.ends_with(".json") && !name.starts_with('.'))
      versions.emplace(fs::path(name).stem().string(), version);
  }
  return versions;
}

}  // namespace

Record::Record(Result result) {
  auto held = std::make_shared<Held>(Held{std::move(result)});
  held->by_id = index_by_id(held->result);
  held_ = std::move(held);
}

const CaseResult* Record::find(std::string_view id) const {
  const auto found = held_->by_id.find(id);
  return found == held_->by_id.end() ? nullptr : found->second;
}

suite::Suite SnapshotReader::read_suite(const repo::Tree& tree, const std::string& suite_file) {
  std::optional<std::string> bytes = tree.read(suite_file);
  if (!bytes) return {};
  const std::string name = tree.name_of(suite_file);
  if (!recent_suite_.second.tables || recent_suite_.first != *bytes) {
    suite::Suite parsed = suite::parse(decode_text(*bytes, name), name);
    // Two cases with one id show only on expansion, and count as a file that does not parse.
    for (const DeviceKind device : device_kinds) suite::expand_leniently(parsed, {}, device);
    recent_suite_ = {std::move(*bytes), std::move(parsed)};
  }
  recent_suite_.second.display_name = name;
  return recent_suite_.second;
}

Record SnapshotReader::read_baseline(const repo::Tree& tree, const std::string& file, std::string version) {
  const auto recall = [&](const std::string& key) {
    return std::ranges::find_if(recent_baselines_, [&](const auto& entry) { return entry.first == key; });
  };
  auto known = recall(version);
  if (known != recent_baselines_.end()) return known->second;
  std::string bytes = tree.read(file).value_or("");
  const std::string digest = sha256(bytes);
  known = recall(digest);
  const std::string name = tree.name_of(file);
  Record record = known != recent_baselines_.end()
                      ? known->second
                      : Record(parse_result(decode_text(std::move(bytes), name), name));
  recent_baselines_.emplace_back(digest, record);
  if (!version.empty()) recent_baselines_.emplace_back(std::move(version), record);
  constexpr std::size_t most_kept = 32;
  while (recent_baselines_.size() > most_kept) recent_baselines_.pop_front();
  return record;
}

Snapshot SnapshotReader::read(const repo::Tree& tree, const std::string& suite_file) {
  Snapshot snapshot{suite_file, read_suite(tree, suite_file)};
  for (const auto& [name, version] : list_baselines(tree, snapshot))
    snapshot.baselines.emplace(name, read_baseline(tree, snapshot.baseline_file(name), version));
  return snapshot;
}

void SnapshotReader::read_last_valid(const std::string& commit, const std::string& file,
                                     const std::function<void(const repo::Tree&)>& read,
                                     std::vector<std::string>& problems) {
  repo::GitObjects& objects = *work_tree_.objects();
  std::string problem;
  try {
    return read(repo::CommitTree(objects, commit));
  } catch (const Error& error) {
    problem = error.what();
  }
  for (const std::string& earlier : repo::commits_changing(objects.git(), commit, file)) {
    try {
      const repo::CommitTree tree(objects, earlier);
      read(tree);
      problems.push_back(fmt::format("{} The version before it stands in: {}.", problem, tree.name_of(file)));
      return;
    } catch (const Error&) {
      continue;  // broken as well: the first problem is the one to report
    }
  }
  if (repo::is_shallow(objects.git()))
    fail("{} This shallow clone has no earlier version. Fetch one with: git fetch --unshallow origin",
         problem);
  problems.push_back(problem + " No earlier version parses either, so it counts as absent.");
}

Snapshot SnapshotReader::at(const std::string& commit, const std::string& suite_file,
                            std::vector<std::string>& problems) {
  Snapshot snapshot{suite_file};
  read_last_valid(
      commit, suite_file, [&](const repo::Tree& tree) { snapshot.suite = read_suite(tree, suite_file); },
      problems);
  for (const auto& listed : list_baselines(repo::CommitTree(*work_tree_.objects(), commit), snapshot)) {
    const std::string file = snapshot.baseline_file(listed.first);
    std::string version = listed.second;  // of this commit's file, which is tried first
    const auto read = [&](const repo::Tree& tree) {
      snapshot.baselines.emplace(listed.first, read_baseline(tree, file, std::exchange(version, "")));
    };
    read_last_valid(commit, file, read, problems);
  }
  return snapshot;
}

}  // namespace opgate::baseline
