#include "cuda/support.cuh"

namespace faults {
namespace {

/// A block for each row of one group.
__global__ void multiply_group(Tensor a, Tensor b, Tensor out, std::int64_t group, std::int64_t first_row) {
  const std::int64_t k = b.shape[1];
  const std::int64_t n = b.shape[2];
  const std::int64_t row = first_row + blockIdx.x;
  for (std::int64_t col = threadIdx.x; col < n; col += threads) {
    float total = 0;
    for (std::int64_t p = 0; p < k; ++p)
      total += static_cast<float>(a.at(row * k + p) * b.at((group * k + p) * n + col));
    out.set(row * n + col, total);
  }
}

/// An empty group makes a grid of no blocks, which CUDA refuses to launch.
Kernel multiply_groups(bool skips_empty) {
  return [skips_empty](const Call& call) {
    const Tensor offsets = call.tensor("offsets");
    std::vector<std::int32_t> ends(offsets.shape[0]);
    require(cudaMemcpyAsync(ends.data(), offsets.pointer, ends.size() * sizeof ends[0],
                            cudaMemcpyDeviceToHost, call.stream()));
    require(cudaStreamSynchronize(call.stream()));
    for (std::int64_t group = 0, first = 0; group < offsets.shape[0]; first = ends[group++]) {
      if (skips_empty && ends[group] == first) continue;
      multiply_group<<<ends[group] - first, threads, 0, call.stream()>>>(call.tensor("a"), call.tensor("b"),
                                                                         call.tensor("out"), group, first);
      require(cudaGetLastError());
    }
  };
}

}  // namespace

void plant_in_groups(const Planter& planter) {
  planter.plant("grouped_gemm", "no_tokens", multiply_groups(true), multiply_groups(false));
}

}  // namespace faults
