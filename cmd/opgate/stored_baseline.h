#pragma once

#include "shared_flags.h"

namespace opgate::cli {

/// This device's baseline. Where there is none, an Error names the command that makes one.
Result load_baseline(const suite::Location& location, const Device& device);

/// Where --device cuda is asked for on a machine with no GPU: the project's one GPU baseline. An Error where
/// it has none, or several.
std::optional<Result> only_baseline_of_absent_gpu(const SharedFlags& shared);

}  // namespace opgate::cli
