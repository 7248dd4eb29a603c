#include "stored_baseline.h"

#include <algorithm>

#include "model/documents.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::cli {

Result load_baseline(const suite::Location& location, const Device& device) {
  const fs::path path = location.baseline(device);
  if (fs::exists(path)) return load_result(path);
  std::vector<std::string> others;
  if (fs::is_directory(location.baselines_folder())) {
    for (const fs::directory_entry& file : fs::directory_iterator(location.baselines_folder())) {
      if (file.path().extension() == ".json") others.push_back(file.path().stem());
    }
  }
  std::sort(others.begin(), others.end());
  fail("there is no baseline for {} at {}{}. Make one with: opgate baseline update --device {}", device.model,
       display_path(path),
       others.empty() ? ""
                      : fmt::format(" (those for other device models do not count: {})", join(others, ", ")),
       name_of(device.kind));
}

}  // namespace opgate::cli
