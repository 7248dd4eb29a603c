#include "attention/shape.h"

#include "common/limits.h"

namespace opgate::kernels::attention {

Shape::Shape(const Problem& problem)
    : heads(within(problem, "batch", 1, 1 << 30) * within(problem, "heads", 1, 1 << 30)),
      seq(static_cast<int>(within(problem, "seq", 1, 1 << 24))),
      head_size(static_cast<int>(within(problem, "head_size", 1, 4096))),
      causal(problem.boolean("causal")),
      scale(1 / std::sqrt(static_cast<double>(head_size))) {}

}  // namespace opgate::kernels::attention
