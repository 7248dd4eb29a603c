// A case's samples as one figure.
#pragma once

#include "model/measurement.h"

namespace opgate::stats {

/// The typical time of a call, with a 95% interval that takes in the noise between processes where there are
/// several. Empty where there are no samples.
std::optional<Estimate> summarise_time(const std::vector<Run>& runs);
std::optional<Estimate> summarise_call_time(const std::vector<Run>& runs);

/// The figure whose logarithm is `centre`, give or take `margin`. An infinite margin gives no interval.
Estimate estimate_from_logs(double centre, double margin);

}  // namespace opgate::stats
