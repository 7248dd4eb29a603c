// What layer_norm and rms_norm have in common.
#pragma once

#include "opgate/operator.hpp"

namespace opgate::kernels::rows {

/// A row operator with the option `eps`.
Operator norm_operator(std::string name);

/// Declares `x` and `weight`, and the probes that every norm needs.
TensorSpec& plan_norm_inputs(const Problem& problem, Plan& plan);

/// The typical relative error of a plain loop over one row, or over its squares.
double norm_sum_error(const Problem& problem);

/// `shifted` inputs are uniform within norm_range of norm_shift.
inline constexpr double norm_range = 10;
inline constexpr double norm_shift = 1000;

}  // namespace opgate::kernels::rows
