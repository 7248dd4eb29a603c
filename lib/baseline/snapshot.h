// A project's suite and baselines at one moment: on disk, or at a commit.
#pragma once

#include <deque>
#include <functional>

#include "repo/work_tree.h"
#include "suite/suite.h"

namespace opgate::baseline {

/// A baseline, or another result, whose cases can be looked up by id. Copies share the data.
class Record {
 public:
  explicit Record(Result result);

  [[nodiscard]] const Result& result() const { return held_->result; }
  [[nodiscard]] DeviceKind kind() const { return result().info.environment.device.kind; }
  /// Null where it has no such case.
  [[nodiscard]] const CaseResult* find(std::string_view id) const;
  /// Whether both were read from the same bytes, so that there is nothing to compare.
  [[nodiscard]] bool is(const Record& other) const { return held_ == other.held_; }

 private:
  struct Held {
    Result result;
    std::map<std::string_view, const CaseResult*> by_id;
  };
  std::shared_ptr<const Held> held_;
};

struct Snapshot {
  std::string suite_file;
  suite::Suite suite;                       ///< without tables where there is no such file
  std::map<std::string, Record> baselines;  ///< by the file's name without `.json`

  [[nodiscard]] bool has_suite() const { return suite.tables != nullptr; }
  [[nodiscard]] std::string folder() const { return repo::folder_of(suite_file); }
  [[nodiscard]] std::string baseline_file(const std::string& name) const {
    return repo::path_in(folder(), "baselines/" + name + ".json");
  }
};

/// Reads a project's snapshots. It caches what it parses, since neighbouring commits mostly share their
/// files.
class SnapshotReader {
 public:
  explicit SnapshotReader(const suite::Location& location) : work_tree_(location) {}

  [[nodiscard]] const repo::WorkTree& work_tree() const { return work_tree_; }

  /// The files as they are on disk, or in any other tree. One that does not parse is an Error.
  Snapshot now() { return read(work_tree_.files(), work_tree_.suite_file()); }
  Snapshot read(const repo::Tree& tree, const std::string& suite_file);
  suite::Suite read_suite(const repo::Tree& tree, const std::string& suite_file);
  /// The files at a commit. One that does not parse is taken from the newest first-parent ancestor at which
  /// it did, and `problems` gets a sentence that says so.
  Snapshot at(const std::string& commit, const std::string& suite_file, std::vector<std::string>& problems);

 private:
  Record read_baseline(const repo::Tree& tree, const std::string& file, std::string version);
  /// Calls `read` on the commit and then on earlier versions of `file`, until it throws no Error.
  void read_last_valid(const std::string& commit, const std::string& file,
                       const std::function<void(const repo::Tree&)>& read,
                       std::vector<std::string>& problems);

  repo::WorkTree work_tree_;
  std::deque<std::pair<std::string, Record>> recent_baselines_;  ///< by git object id, and by SHA-256
  std::pair<std::string, suite::Suite> recent_suite_;            ///< with its bytes
};

}  // namespace opgate::baseline
