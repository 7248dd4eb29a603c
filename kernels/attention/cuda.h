// The two ways to compute attention on a GPU.
#pragma once

#include "attention/shape.h"
#include "opgate/implementation.hpp"

namespace opgate::kernels::attention {

/// Whether there is a fused kernel for this problem.
bool can_fuse(const Problem& problem);
Prepared set_up_fused(const Call& call);

std::size_t unfused_workspace(const Problem& problem);
Prepared set_up_unfused(const Call& call);

}  // namespace opgate::kernels::attention
