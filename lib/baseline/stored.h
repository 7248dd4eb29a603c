// Finding a project's baseline in baselines/.
#pragma once

#include <functional>
#include "suite/location.h"

namespace opgate::baseline {

/// This device's baseline. Where there is none, an Error names the command that makes one.
Result load_baseline(const suite::Location& location, const Device& device);

/// For a machine with no GPU to choose by. An Error where the project has no GPU baseline, or several.
Result only_gpu_baseline(const suite::Location& location);

/// The baseline at `path` that `run` is about to update; nothing where there is none. A damaged one is told
/// of and replaced where `run` has every case, and is an Error otherwise.
std::optional<Result> load_for_update(const fs::path& path, const Result& run,
                                      const std::function<void(const std::string&)>& tell);

}  // namespace opgate::baseline
