#include "clashes.h"

#include <algorithm>

#include "history/archive.h"
#include "suite/location.h"
#include "support/error.h"

namespace opgate::cli {
namespace {

/// False for a device or a pipe, such as /dev/null, since writing to one twice destroys no data.
bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code unreadable;  // which whoever opens the file reports
  if (fs::exists(a, unreadable)) return fs::is_regular_file(a) && fs::equivalent(a, b, unreadable);
  const fs::path place = fs::weakly_canonical(fs::absolute(a), unreadable);
  return !unreadable && place == fs::weakly_canonical(fs::absolute(b), unreadable);
}

bool is_among_results(const fs::path& file, const NamedFile& database) {
  if (database.flag != "--db" && database.flag != "the history") return false;
  std::error_code unreadable;
  const fs::path folder = fs::weakly_canonical(history::Archive(database.path).folder(), unreadable);
  return !unreadable &&
         fs::weakly_canonical(fs::absolute(file), unreadable).native().starts_with(folder.native() + "/");
}

}  // namespace

void refuse_clashes(std::vector<NamedFile> files) {
  std::erase_if(files, [](const NamedFile& file) { return file.path.empty(); });
  if (std::ranges::none_of(files, &NamedFile::written)) return;
  const auto named = std::ranges::find(files, "--suite", &NamedFile::flag);
  const suite::Location location =
      suite::locate(named != files.end() ? std::optional(named->path) : std::nullopt);
  files.push_back({"the suite", location.file});
  files.push_back({"the history", location.default_database()});
  for (const NamedFile& output : files) {
    for (const NamedFile& other : files) {
      if (output.written && is_among_results(output.path, other))
        fail("{} {} lies among the history's result files. Name another file.", output.flag, output.path);
      if (output.written && &other != &output && is_same_file(output.path, other.path))
        fail("{} {} would write over {}. Name another file.", output.flag, output.path,
             other.flag.starts_with("the ") ? other.flag : "the file of " + other.flag);
    }
  }
}

}  // namespace opgate::cli
