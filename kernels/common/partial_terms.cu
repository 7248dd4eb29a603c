#include "common/partial_terms.cuh"

namespace opgate::kernels {

/// A warp for each output.
__global__ void join_terms(const Terms* scratch, int parts, Summation summation, Expected expected) {
  Terms all;
  for (int part = threadIdx.x; part < parts; part += 32)
    all.add(scratch[part * expected.count() + blockIdx.x]);
  all = warp_terms(all);
  if (threadIdx.x == 0) summation.expect(expected, blockIdx.x, all);
}

void PartialTerms::finish(cudaStream_t stream) const {
  if (parts_ == 1) return;
  join_terms<<<static_cast<unsigned>(expected_.count()), 32, 0, stream>>>(scratch_, parts_, summation_,
                                                                          expected_);
  check_launch("join_terms");
}

}  // namespace opgate::kernels
