// Chooses how to split a product's depth, and launches the kernels.
#include "common/config.h"
#include "common/registry.h"
#include "gemm/split_k_kernels.cuh"

namespace opgate::kernels::gemm {
namespace {

std::int64_t tile_count(const Problem& problem) {
  return ceil_div(problem.integer("m"), warp_tile) * ceil_div(problem.integer("n"), warp_tile);
}

int split_limit(const Problem& problem) {
  const std::int64_t useful =
      std::min(most_parts / tile_count(problem), ceil_div(problem.integer("k"), block_depth));
  return static_cast<int>(std::clamp<std::int64_t>(useful, 1, most_splits));
}

/// A block for each multiprocessor, in a power of two so that common depths are shared out evenly.
int usual_splits(const Problem& problem) {
  int splits = 1;
  while (2 * splits * tile_count(problem) <= device_info().sms) splits *= 2;
  return std::min(splits, split_limit(problem));
}

template <class T>
auto kernel_for(const Product& product, int splits) {
  if (!has_aligned_rows(product)) return split_k<T, false, 1>;
  const std::int64_t steps = ceil_div(product.k, splits * block_depth);
  return steps > 2 ? split_k<T, true, 4> : steps == 2 ? split_k<T, true, 2> : split_k<T, true, 1>;
}

template <class T>
Prepared prepare(const Call& call) {
  const Product product = product_of(call);
  const int splits = configured(call, "splits", usual_splits(call.problem()), split_limit(call.problem()));
  const dim3 grid(splits, ceil_div(product.n, warp_tile), ceil_div(product.m, warp_tile));
  const dim3 join_grid(runs_in_tile / split_warps, grid.y, grid.z);
  auto* parts = static_cast<float4*>(call.workspace());
  return runs([=, kernel = kernel_for<T>(product, splits), stream = call.stream()] {
    kernel<<<grid, split_threads, 0, stream>>>(product, parts);
    check_launch("split_k");
    if (splits == 1) return;
    split_k_join<T><<<join_grid, split_threads, 0, stream>>>(product, parts, splits);
    check_launch("split_k_join");
  });
}

Prepared set_up(const Call& call) {
  if (device_info().major < 8) throw Unsupported("splitk needs the tensor cores of Ampere or later");
  if (tile_count(call.problem()) > most_parts) {
    throw Unsupported("splitk is for small outputs: at most " + std::to_string(most_parts) +
                      " tiles of 32×32");
  }
  return call.problem().dtype() == Dtype::f16 ? prepare<__half>(call) : prepare<__nv_bfloat16>(call);
}

std::size_t workspace_bytes(const Problem& problem) {
  const int splits = split_limit(problem);
  return splits == 1 ? 0 : tile_count(problem) * splits * runs_in_tile * sizeof(float4);
}

std::vector<std::string> candidates(const Call& call) {
  const int usual = usual_splits(call.problem());
  std::vector<int> splits = {usual};
  if (usual > 1) splits.push_back(usual / 2);
  if (2 * usual <= split_limit(call.problem())) splits.push_back(2 * usual);
  return configs_of("splits", splits);
}

const Registration registration([](Registry& registry) {
  Implementation own = implementation("gemm", "splitk", Device::cuda, set_up);
  own.dtypes = {Dtype::f16, Dtype::bf16};
  own.workspace = workspace_bytes;
  own.candidates = candidates;
  registry.add(own);
});

}  // namespace
}  // namespace opgate::kernels::gemm
