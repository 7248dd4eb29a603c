#include "audit/snapshot.h"

#include <algorithm>

#include "audit/case_list.h"
#include "model/documents.h"
#include "support/digest.h"
#include "support/encoding.h"
#include "support/error.h"

namespace opgate::audit {

Record::Record(Result result) {
  auto held = std::make_shared<Held>(Held{std::move(result)});
  held->by_id = index_by_id(held->result);
  held_ = std::move(held);
}

const CaseResult* Record::find(std::string_view id) const {
  const auto found = held_->by_id.find(id);
  return found == held_->by_id.end() ? nullptr : found->second;
}

suite::Suite SnapshotReader::read_suite(const Tree& tree, const std::string& suite_file) {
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

std::map<std::string, std::string> SnapshotReader::list_baselines(const Tree& tree,
                                                                  const Snapshot& snapshot) {
  std::map<std::string, std::string> versions;
  for (const auto& [name, version] : tree.list(path_in(snapshot.folder(), "baselines"))) {
    if (name.ends_with(".json") && !name.starts_with('.'))
      versions.emplace(fs::path(name).stem().string(), version);
  }
  return versions;
}

Record SnapshotReader::read_baseline(const Tree& tree, const std::string& file, std::string version) {
  const auto recall = [&](const std::string& key) {
    return std::find_if(recent_baselines_.begin(), recent_baselines_.end(),
                        [&](const auto& entry) { return entry.first == key; });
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

Snapshot SnapshotReader::read(const Tree& tree, const std::string& suite_file) {
  Snapshot snapshot{suite_file, read_suite(tree, suite_file)};
  for (const auto& [name, version] : list_baselines(tree, snapshot))
    snapshot.baselines.emplace(name, read_baseline(tree, snapshot.baseline_file(name), version));
  return snapshot;
}

}  // namespace opgate::audit
