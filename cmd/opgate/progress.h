#pragma once

#include "sources/suite_run.h"

namespace opgate::cli {

/// Says nothing in a short run. In a long one, a terminal gets one line that is kept up to date, and a log a
/// line every few seconds.
std::function<void(const measure::Progress&)> progress_on_stderr();

}  // namespace opgate::cli
