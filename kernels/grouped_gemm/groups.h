// How the rows of a grouped_gemm are dealt to its groups.
#pragma once

#include "gemm/product.h"

namespace opgate::kernels::grouped_gemm {

/// The row at which each group ends: the input `offsets`. It follows from the problem, whatever the seed.
std::vector<std::int32_t> group_ends(const Problem& problem);

/// The product of each group that has rows.
std::vector<gemm::Product> group_products(const Call& call);

}  // namespace opgate::kernels::grouped_gemm
