// The softmax between the two products of unfused attention.
#pragma once

#include "attention/shape.h"

namespace opgate::kernels::attention {

/// Some queries of some heads, whose scores are in memory at once, as heads * queries rows.
struct Chunk {
  std::int64_t first_head;
  int heads;
  int first_query;
  int queries;
  int keys;   ///< that the last query sees
  int pitch;  ///< elements from one row of scores, or of weights, to the next
};

/// Turns unscaled f32 scores into weights of `dtype`, with zeros for the keys that a query does not see.
void launch_weights(const float* scores, void* weights, Dtype dtype, const Shape& shape, const Chunk& chunk,
                    CUstream_st* stream);

}  // namespace opgate::kernels::attention
