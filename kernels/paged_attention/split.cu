// Picks the kernel that decodes the splits, and merges their partial softmaxes.
#include "common/registry.h"
#include "paged_attention/plain_decode.cuh"
#include "paged_attention/tensor_decode.cuh"

namespace opgate::kernels::paged_attention {

/// A block for each head of each sequence. A sequence of no tokens gets zeros.
template <class T>
__global__ void merge_splits(const DecodeArguments<T> given) {
  const Split& split = given.split;
  const int size = split.partial_size();
  const int used = (given.lengths[blockIdx.x / split.heads] + split.tokens - 1) / split.tokens;
  const float* partials = given.partials + std::int64_t{blockIdx.x} * split.count * size;
  float top = -FLT_MAX;
  for (int i = threadIdx.x % warp_threads; i < used; i += warp_threads)
    top = fmaxf(top, partials[i * size + split.head_size]);
  top = warp_max(top);
  if (static_cast<int>(threadIdx.x) >= split.head_size) return;
  float sum = 0;
  float total = 0;
#pragma unroll 8
  for (int i = 0; i < used; ++i) {
    const float* partial = partials + i * size;
    const float shrink = rows::quick_exp2(partial[split.head_size] - top);
    sum += shrink * partial[threadIdx.x];
    total += shrink * partial[split.head_size + 1];
  }
  given.out[std::int64_t{blockIdx.x} * split.head_size + threadIdx.x] =
      static_cast<T>(used > 0 ? sum / total : 0.0F);
}

namespace {

/// The kernel, and how many heads each of its blocks serves.
template <class T, int width>
std::pair<void (*)(DecodeArguments<T>), int> decoder() {
  if constexpr (sizeof(T) == 2) {
    if (device_info().major >= 8) return {decode_on_tensor_cores<T, width>, tensor_heads};
  }
  return {decode_plainly<T, width>, plain_heads};
}

template <class T>
Prepared launch_splits(const Call& call) {
  const Split split(call.problem());
  if (split.head_size % octet != 0 || split.head_size > warp_threads * octet)
    throw Unsupported("the kernel takes head sizes that are multiples of 8, up to 256");
  const auto [kernel, most_heads] = split.head_size <= 64    ? decoder<T, 64>()
                                    : split.head_size <= 128 ? decoder<T, 128>()
                                                             : decoder<T, 256>();
  const std::int64_t blocks = std::int64_t{split.count} * split.batch * split.blocks_for(most_heads);
  const std::int64_t rows = std::int64_t{split.batch} * split.heads;
  if (std::max(blocks, rows) > INT32_MAX) throw Unsupported("the cache needs more blocks than a grid holds");
  const DecodeArguments<T> given{split,
                                 call.tensor("q").data<T>(),
                                 call.tensor("k_cache").data<T>(),
                                 call.tensor("v_cache").data<T>(),
                                 call.tensor("page_table").data<std::int32_t>(),
                                 call.tensor("lengths").data<std::int32_t>(),
                                 static_cast<float*>(call.workspace()),
                                 call.tensor("out").data<T>()};
  return runs([=, decode = kernel, stream = call.stream()] {
    decode<<<blocks, threads, 0, stream>>>(given);
    merge_splits<<<rows, ceil_div(split.head_size, warp_threads) * warp_threads, 0, stream>>>(given);
    check_launch("decoding");
  });
}

const Registration split_registration([](Registry& registry) {
  Implementation made = implementation("paged_attention", "split", Device::cuda, [](const Call& call) {
    return with_element_type(call.problem().dtype(),
                             [&](auto element) { return launch_splits<decltype(element)>(call); });
  });
  made.workspace = [](const Problem& problem) {
    const Split split(problem);
    return sizeof(float) * split.batch * split.heads * split.count * split.partial_size();
  };
  registry.add(std::move(made));
});

}  // namespace
}  // namespace opgate::kernels::paged_attention
