// What changed together with a figure.
#pragma once

#include "history/trend.h"

namespace opgate::history {

/// What differs between the last point that is surely before the step and the first that is surely after it.
std::vector<Cause> causes_of(const stats::Step& step, const std::vector<Point>& points,
                             const std::vector<PastRun>& runs, Reader& reader);

std::vector<LimitChange> limit_changes_of(const std::vector<Point>& points, Reader& reader);

}  // namespace opgate::history
