#include "baseline/stored.h"

#include <algorithm>

#include "model/documents.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::baseline {
namespace {

/// Without `.json`, sorted.
std::vector<std::string> stored_baseline_names(const suite::Location& location) {
  std::vector<std::string> names;
  if (!fs::is_directory(location.baselines_folder())) return names;
  for (const fs::directory_entry& file : fs::directory_iterator(location.baselines_folder())) {
    if (file.path().extension() == ".json") names.push_back(file.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

Result load_baseline(const suite::Location& location, const Device& device) {
  const fs::path path = location.baseline(device);
  if (fs::exists(path)) return load_result(path);
  const std::vector<std::string> others = stored_baseline_names(location);
  fail(
      "there is no baseline for {} at {}{}. Add --paired to run the base too, or make one with: opgate "
      "baseline update --device {}",
      device.model, display_path(path),
      others.empty() ? ""
                     : fmt::format(" (those for other device models do not count: {})", join(others, ", ")),
      name_of(device.kind));
}

Result only_gpu_baseline(const suite::Location& location) {
  Result found;
  std::vector<std::string> names;
  for (const std::string& name : stored_baseline_names(location)) {
    Result baseline = load_result(location.baselines_folder() / (name + ".json"));
    if (!is_gpu(baseline.info.environment.device.kind)) continue;
    found = std::move(baseline);
    names.push_back(name);
  }
  if (names.size() == 1) return found;
  if (names.empty())
    fail("there is no GPU baseline in {}. Make one on a GPU with: opgate baseline update",
         display_path(location.baselines_folder()));
  fail("there is no GPU here to choose among the baselines {}. Show one with: opgate compare FILE FILE",
       join(names, ", "));
}

std::optional<Result> load_for_update(const fs::path& path, const Result& run,
                                      const std::function<void(const std::string&)>& tell) {
  refuse_to_replace_newer(path);
  if (!fs::exists(path)) return std::nullopt;
  try {
    return load_result(path);
  } catch (const Error& error) {
    if (run.info.selection != Selection{}) throw;
    tell(fmt::format("the old baseline cannot be read, and is replaced: {}", error.what()));
    return std::nullopt;
  }
}

}  // namespace opgate::baseline
