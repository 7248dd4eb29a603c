// Result files of opgate and of other harnesses, recognised by what they hold.
#pragma once

#include "model/result.h"
#include "support/files.h"

namespace opgate::formats {

struct ReadOptions {
  std::optional<DeviceKind> device;  ///< for files that do not say
  /// For plain CSV: a role (case, time, run, block, commit, date) to the header of the column that has it.
  std::map<std::string, std::string> columns;
  std::string unit;  ///< of times, for files that do not say: ns, us, ms, s, or a rate such as ops/s
};

/// One Result for each commit and device, in file order; never none. A file that names no commit or date
/// leaves them empty. RunInfo::id follows from the content, so reading a file twice gives the same ids.
std::vector<Result> read_results(const fs::path& path, const ReadOptions& options);

/// The same for text that decode_text has read. `path` is for errors, and to find nvbench's sample files.
std::vector<Result> parse_results(std::string_view text, const fs::path& path, const ReadOptions& options);

}  // namespace opgate::formats
