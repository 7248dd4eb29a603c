// sum in one launch: the last block to finish adds up the others' results.
#include "common/config.h"
#include "common/registry.h"
#include "sum/block_sums.cuh"

namespace opgate::kernels::sum {

__device__ unsigned finished_blocks = 0;

template <class T>
__global__ void sum_in_block(const T* __restrict__ x, PackedRange<T> range, T* out) {
  const float total = block_sum(thread_sum(x, range, 0, 1));
  if (threadIdx.x == 0) *out = static_cast<T>(total);
}

template <class T>
__global__ void sum_in_grid(const T* __restrict__ x, PackedRange<T> range, float* partials, T* out) {
  if (threadIdx.x == 0 && blockIdx.x % 8 == 0) prefetch(&partials[blockIdx.x]);
  if (threadIdx.x == 0 && blockIdx.x == 0) prefetch(&finished_blocks);
  const float own = block_sum(thread_sum(x, range, blockIdx.x, gridDim.x));
  if (threadIdx.x == 0) partials[blockIdx.x] = own;
  if (!is_last_block(&finished_blocks, gridDim.x)) return;

  const float total = block_sum(thread_sum(partials, PackedRange<float>(partials, gridDim.x), 0, 1));
  if (threadIdx.x == 0) *out = static_cast<T>(total);
}

namespace {

constexpr int most_blocks = 1 << 15;

template <class T>
Prepared prepare(const Call& call) {
  const T* x = call.tensor("x").data<T>();
  T* out = call.tensor("out").data<T>();
  auto* partials = static_cast<float*>(call.workspace());
  const PackedRange<T> range(x, call.tensor("x").elements());
  const int threads = 32 * configured(call, "warps", 16, 32);
  const int wanted = configured(call, "blocks", 4 * device_info().sms, most_blocks);
  const auto blocks =
      static_cast<unsigned>(std::min<std::int64_t>(wanted, ceil_div(range.packs, threads * packs_in_flight)));
  return runs([=, stream = call.stream()] {
    if (blocks <= 1) {
      sum_in_block<<<1, threads, 0, stream>>>(x, range, out);
    } else {
      sum_in_grid<<<blocks, threads, 0, stream>>>(x, range, partials, out);
    }
    check_launch("sum");
  });
}

Prepared set_up(const Call& call) {
  return with_element_type(call.problem().dtype(),
                           [&](auto element) { return prepare<decltype(element)>(call); });
}

std::vector<std::string> candidates(const Call&) {
  std::vector<std::string> configs;
  const int sms = device_info().sms;
  for (const std::string& warps : configs_of("warps", {8, 16, 32})) {
    for (const std::string& blocks :
         configs_of("blocks", {1, 2 * sms, 4 * sms, 8 * sms, 32 * sms, 128 * sms}))
      configs.push_back(warps + "," + blocks);
  }
  return configs;
}

const Registration registration([](Registry& registry) {
  Implementation native = in_f32(implementation("sum", "native", Device::cuda, set_up));
  native.workspace = [](const Problem&) { return most_blocks * sizeof(float); };
  native.candidates = candidates;
  registry.add(native);
});

}  // namespace
}  // namespace opgate::kernels::sum
