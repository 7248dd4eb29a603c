#include "cuda/support.cuh"
#include "running_sum_kernel.h"

namespace faults {
namespace {

__global__ void running_sum_rows(Tensor x, Tensor out, RunningFlaw flaw) {
  sum_along_row(x, out, blockIdx.x, flaw);
}

Kernel sum_along_rows(RunningFlaw flaw) {
  return [flaw](const Call& call) {
    const Tensor x = call.tensor("x");
    running_sum_rows<<<x.shape[0], 1, 0, call.stream()>>>(x, running_sum_output(call), flaw);
    require(cudaGetLastError());
  };
}

}  // namespace

void plant_in_running_sums(const Planter& planter) {
  planter.plant("running_sum", "into_padding", sum_along_rows(RunningFlaw::none),
                sum_along_rows(RunningFlaw::into_padding));
}

}  // namespace faults
