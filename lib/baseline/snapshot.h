// A project's suite and baselines at one moment.
#pragma once

#include <deque>

#include "audit/tree.h"
#include "suite/suite.h"

namespace opgate::audit {

/// A result whose cases can be looked up. Copies share it.
class Record {
 public:
  explicit Record(Result result);

  [[nodiscard]] const Result& result() const { return held_->result; }
  [[nodiscard]] DeviceKind kind() const { return result().info.environment.device.kind; }
  [[nodiscard]] const CaseResult* find(std::string_view id) const;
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
  [[nodiscard]] std::string folder() const { return folder_of(suite_file); }
  [[nodiscard]] std::string baseline_file(const std::string& name) const {
    return path_in(folder(), "baselines/" + name + ".json");
  }
};

/// Reads snapshots, and parses once what neighbouring commits share. A file that does not parse is an Error.
class SnapshotReader {
 public:
  Snapshot read(const Tree& tree, const std::string& suite_file);
  suite::Suite read_suite(const Tree& tree, const std::string& suite_file);
  /// The names of the baselines beside a suite, as Tree::list gives them.
  static std::map<std::string, std::string> list_baselines(const Tree& tree, const Snapshot& snapshot);
  Record read_baseline(const Tree& tree, const std::string& file, std::string version);

 private:
  std::deque<std::pair<std::string, Record>> recent_baselines_;
  std::pair<std::string, suite::Suite> recent_suite_;
};

}  // namespace opgate::audit
