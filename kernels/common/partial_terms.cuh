// A reference with few outputs and long sums cuts each sum into parts, so that it fills the card.
#pragma once

#include "common/cuda_support.h"

namespace opgate::kernels {

/// Where a reference's kernel leaves the Terms of each part of each output.
class PartialTerms {
 public:
  PartialTerms(const Summation& summation, const Expected& expected, int parts)
      : summation_(summation), expected_(expected), parts_(parts) {
    if (parts > 1)
      scratch_ = static_cast<Terms*>(reference_scratch(expected.count() * parts * sizeof(Terms)));
  }

  __device__ void put(std::int64_t output, int part, const Terms& terms) const {
    if (parts_ == 1) return summation_.expect(expected_, output, terms);
    scratch_[part * expected_.count() + output] = terms;
  }

  /// Writes the reference, once every part is put.
  void finish(cudaStream_t stream) const;

 private:
  Summation summation_;
  Expected expected_;
  int parts_;
  Terms* scratch_ = nullptr;
};

/// The result is lane 0's.
__device__ inline Terms warp_terms(Terms terms) {
  for (int distance = 16; distance > 0; distance /= 2) {
    terms.add({__shfl_down_sync(~0U, terms.sum, distance), __shfl_down_sync(~0U, terms.abs_sum, distance),
               __shfl_down_sync(~0U, terms.square_sum, distance)});
  }
  return terms;
}

}  // namespace opgate::kernels
