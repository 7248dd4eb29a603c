// How much an operator's own comparison lets through.
#pragma once

#include <functional>

#include "worker/stage.h"

namespace opgate::worker {

/// A limit inside a comparison is code, so a looser one can only be seen by what it accepts. This spoils
/// `output`, which is in host memory and is accepted as it stands, until `accepts` says no, and restores it.
Leniency measure_leniency(const View& output, const std::function<bool()>& accepts);

}  // namespace opgate::worker
