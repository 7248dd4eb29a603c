#pragma once

#include "worker/plan.h"

namespace opgate::worker {

/// An output's name, dtype, limits and drift floor: the operator's where it gives them, else by dtype.
OutputError limits_of(const PlannedTensor& output, const protocol::Probe& probe);

/// 1.5 times the error of a plain loop over the longest sum that the shapes allow. It is 0 where the operator
/// gives a floor, and for narrow dtypes, whose error is that of their last rounding.
double sequential_error(const Plan& plan, const PlannedTensor& output);

/// The error that an element without a bound of its operator's may always have: the dtype's smallest step.
double default_step(Dtype dtype);
/// The error that it may have besides, as a share of its size.
double default_element_limit(Dtype dtype);

}  // namespace opgate::worker
