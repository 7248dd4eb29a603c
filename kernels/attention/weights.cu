#include "attention/weights.h"
#include "common/cuda_support.h"
#include "rows/elements.cuh"
#include "rows/team.cuh"

namespace opgate::kernels::attention {

/// One team for each row. The second and third pass find it in the cache.
template <class T>
__global__ void attention_weights(const float* __restrict__ scores, T* __restrict__ weights, Shape shape,
                                  Chunk chunk, float scale_log2) {
  using rows::Team;
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= chunk.heads * chunk.queries) return;
  scores += row * chunk.pitch;
  weights += row * chunk.pitch;
  const int seen = shape.keys_for(chunk.first_query + row % chunk.queries);
  const auto for_each_key = [](int count, auto function) {
#pragma unroll 4
    for (int key = Team::rank(); key < count; key += Team::size()) function(key);
  };

  float top = -INFINITY;
  for_each_key(seen, [&](int key) { top = fmaxf(top, scores[key]); });
  top = Team::max(top);
  const auto weight = [&](int key) { return rows::quick_exp2((scores[key] - top) * scale_log2); };
  float sum = 0;
  for_each_key(seen, [&](int key) { sum += weight(key); });
  const float share = 1 / Team::sum(sum);
  for_each_key(chunk.keys,
               [&](int key) { weights[key] = static_cast<T>(key < seen ? weight(key) * share : 0); });
}

void launch_weights(const float* scores, void* weights, Dtype dtype, const Shape& shape, const Chunk& chunk,
                    CUstream_st* stream) {
  const int warps = std::min<int>(ceil_div(chunk.keys, 16 * warp_threads), 32);
  const dim3 block(warps * warp_threads, warps == 1 ? 4 : 1);
  const int blocks = ceil_div(chunk.heads * chunk.queries, block.y);
  with_element_type(dtype, [&](auto element) {
    attention_weights<<<blocks, block, 0, stream>>>(scores, static_cast<decltype(element)*>(weights), shape,
                                                    chunk, shape.scale * rows::log2_e);
  });
  check_launch("attention_weights");
}

}  // namespace opgate::kernels::attention
