// The result files: the record from which the index can always be made again. A file is written once, whole.
//
//   DB.results/single/NAME.json.zst     a run that stands alone
//   DB.results/DIGEST/dictionary.json   the first run of a group of like runs
//   DB.results/DIGEST/NAME.json.zst     a run of that group, compressed against the dictionary
//
// Most of a result (ids, kernels, limits, errors) is the same from night to night, and a dictionary stores
// that once. NAME follows from the run's id and DIGEST from the dictionary, so two machines never give one
// name to different runs, and syncing is a union of files.
#pragma once

#include "history/entry.h"
#include "support/files.h"

namespace opgate::history {

/// Files are named by their path below the folder.
class Archive {
 public:
  explicit Archive(const fs::path& db);

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  /// Every run's file, in no order.
  [[nodiscard]] std::vector<std::string> run_files() const;
  /// An Error where the file, or its dictionary, is damaged or of a newer version.
  [[nodiscard]] Entry read(const std::string& file) const;
  /// Whether a run's file or a dictionary is there and passes its checksum.
  [[nodiscard]] bool is_whole(const std::string& file) const;

  /// Gives the new file's name. `like` is the file of the latest run of a suite that runs often, or empty.
  [[nodiscard]] std::string write(const Entry& entry, const std::string& like) const;
  /// Removes the files for good, with the dictionaries that no other file needs.
  void prune(const std::vector<std::string>& files) const;
  /// The files that were pruned here, which a sync leaves on its branch.
  [[nodiscard]] std::vector<std::string> pruned() const;

 private:
  [[nodiscard]] std::string text_of(const std::string& file) const;
  [[nodiscard]] std::string dictionary_text(const std::string& dictionary) const;
  [[nodiscard]] std::vector<std::string> run_files_in(const std::string& group) const;
  fs::path folder_;
};

bool is_run_file(std::string_view file);
/// The dictionary that a run's file needs; empty for one that stands alone.
std::string dictionary_of(std::string_view file);

}  // namespace opgate::history
