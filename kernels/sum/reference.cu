// The reference of sum and sum_axis on a GPU. It shares no code with the kernels that it judges.
#include "common/partial_terms.cuh"
#include "common/registry.h"
#include "sum/reduction.h"

namespace opgate::kernels::sum {

constexpr int reference_threads = 256;

/// Block (i, part) takes its turns at the terms of output i.
__global__ void sum_reference(Reduction reduction, PartialTerms partials) {
  __shared__ double of_warp[reference_threads / 32][3];
  const std::int64_t step = std::int64_t{gridDim.y} * reference_threads;
  Terms terms;
  for (std::int64_t j = blockIdx.y * reference_threads + threadIdx.x; j < reduction.length; j += step) {
    terms.add(reduction.term(blockIdx.x, j));
  }
  terms = warp_terms(terms);
  if (threadIdx.x % 32 == 0) memcpy(of_warp[threadIdx.x / 32], &terms, sizeof terms);
  __syncthreads();
  if (threadIdx.x != 0) return;
  Terms all;
  for (const auto& warp : of_warp) all.add({warp[0], warp[1], warp[2]});
  partials.put(blockIdx.x, blockIdx.y, all);
}

namespace {

void reference_cuda(const Call& call, const std::vector<Expected>& outputs) {
  constexpr std::int64_t enough_blocks = 2048;
  const Reduction reduction(call);
  const auto parts = static_cast<int>(std::min(ceil_div(enough_blocks, reduction.outputs),
                                               ceil_div(reduction.length, 16 * reference_threads)));
  const PartialTerms partials(Summation(reduction.x.dtype, reduction.length), outputs[0], parts);
  const dim3 grid(static_cast<unsigned>(reduction.outputs), parts);
  sum_reference<<<grid, reference_threads, 0, call.stream()>>>(reduction, partials);
  check_launch("sum_reference");
  partials.finish(call.stream());
}

const Registration reference_registration([](Registry& registry) {
  for (const char* op : {"sum", "sum_axis"}) registry.add_cuda_reference(op, reference_cuda);
});

}  // namespace
}  // namespace opgate::kernels::sum
