#pragma once

#include "suite/location.h"

namespace opgate::cli {

/// This device's baseline. Where there is none, an Error names the command that makes one.
Result load_baseline(const suite::Location& location, const Device& device);

}  // namespace opgate::cli
