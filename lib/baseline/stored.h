// Finding a project's baseline in baselines/.
#pragma once

#include "suite/location.h"

namespace opgate::gate {

/// This device's baseline. Where there is none, an Error names the command that makes one.
Result load_baseline(const suite::Location& location, const Device& device);

/// For a machine with no GPU to choose by. An Error where the project has no GPU baseline, or several.
Result only_gpu_baseline(const suite::Location& location);

}  // namespace opgate::gate
