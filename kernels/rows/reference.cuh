// Runs a reference of rows/reference.h on a GPU, with a block for each row.
#pragma once

#include "common/cuda_support.h"
#include "rows/reference.h"
#include "rows/team.cuh"

namespace opgate::kernels::rows {

template <class RowReference>
__global__ void reference_rows(const RowReference reference, const Expected out) {
  const std::int64_t start = blockIdx.x * out.row_length;
  reference(Team{}, out.row(blockIdx.x), out.values + start, out.bounds + start);
}

template <class RowReference>
void cuda_reference(const Call& call, const std::vector<Expected>& outputs) {
  const Expected& out = outputs.at(0);
  const int threads = warp_threads * std::min<std::int64_t>(ceil_div(out.row_length, 8 * warp_threads), 16);
  reference_rows<<<out.row_count, threads, 0, call.stream()>>>(RowReference(call), out);
  check_launch("reference_rows");
}

}  // namespace opgate::kernels::rows
