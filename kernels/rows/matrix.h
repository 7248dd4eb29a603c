// What the operators on the rows of a matrix have in common: `x` in, `out` out, both rows by cols.
#pragma once

#include "opgate/operator.hpp"

namespace opgate::kernels::rows {

/// The operator's name, shape and dtypes. Its functions are left to fill in.
Operator row_operator(std::string name);

/// {rows, cols}, checked.
std::vector<std::int64_t> matrix_shape(const Problem& problem);

/// Declares `out`, with limits for the typical error that limit_error takes.
void plan_output(const Problem& problem, Plan& plan, double typical_error);

}  // namespace opgate::kernels::rows
