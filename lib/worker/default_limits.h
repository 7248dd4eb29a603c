#pragma once

#include "worker/plan.h"

namespace opgate::worker {

/// An output's name, dtype, limits and drift floor: the operator's where it gives them, else by dtype.
OutputError limits_of(const PlannedTensor& output, const protocol::Probe& probe);

}  // namespace opgate::worker
