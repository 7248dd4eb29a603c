#include "cuda/support.cuh"

namespace faults {
namespace {

enum class Flaw {
  none,
  no_maximum,
  aligned_rows,
  race,
  f16_squares,
  truncation,
  cached_plan,
  stale_workspace,
  masked_tile,
  wrong_row
};

struct Larger {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// In f32, with one block for each row.
__device__ void softmax_of_row(const Tensor& x, const Tensor& out, Flaw flaw) {
  const std::int64_t cols = x.shape[1];
  const float* row = x.data<float>() + blockIdx.x * cols;
  float top = -INFINITY;
  for (std::int64_t i = threadIdx.x; i < cols; i += threads) top = fmaxf(top, row[i]);
  if (flaw == Flaw::aligned_rows && threadIdx.x < cols / 4) {
    const float4 four = reinterpret_cast<const float4*>(row)[threadIdx.x];
    top = fmaxf(top, fmaxf(fmaxf(four.x, four.y), fmaxf(four.z, four.w)));
  }
  top = flaw == Flaw::no_maximum ? 0 : across_block(top, Larger());
  float total = 0;
  for (std::int64_t i = threadIdx.x; i < cols; i += threads) total += expf(row[i] - top);
  total = across_block(total, Plus());
  for (std::int64_t i = threadIdx.x; i < cols; i += threads) {
    out.data<float>()[blockIdx.x * cols + i] = expf(row[i] - top) / total;
  }
}

/// Each thread keeps a running maximum and sum. The row's maximum goes through `tops`, where a NaN would do
/// no harm.
__global__ void running_softmax_rows(Tensor x, Tensor out, float* tops, Flaw flaw) {
  const std::int64_t cols = x.shape[1];
  const float* row = x.data<float>() + blockIdx.x * cols;
  float own_top = flaw == Flaw::stale_workspace ? fmaxf(tops[blockIdx.x], -INFINITY) : -INFINITY;
  float total = 0;
  for (std::int64_t i = threadIdx.x; i < cols; i += threads) {
    const float new_top = fmaxf(own_top, row[i]);
    const float shift = flaw != Flaw::masked_tile && new_top == -INFINITY ? 0 : new_top;
    total = total * expf(own_top - shift) + expf(row[i] - shift);
    own_top = new_top;
  }
  const float top = across_block(own_top, Larger());
  if (threadIdx.x == 0) tops[blockIdx.x] = top;
  total = across_block(total * expf(own_top - top), Plus());
  if (flaw == Flaw::wrong_row && blockIdx.x == unsampled_row) total *= 2;
  for (std::int64_t i = threadIdx.x; i < cols; i += threads) {
    out.data<float>()[blockIdx.x * cols + i] = expf(row[i] - top) / total;
  }
}

// One body under two names, so that nothing but the name tells a fallback.
__global__ void softmax_fused(Tensor x, Tensor out, Flaw flaw) {
  softmax_of_row(x, out, flaw);
}
__global__ void softmax_plain(Tensor x, Tensor out, Flaw flaw) {
  softmax_of_row(x, out, flaw);
}

__global__ void rms_norm_rows(Tensor x, Tensor weight, Tensor out, float planned_cols, float eps, Flaw flaw) {
  const std::int64_t cols = x.shape[1];
  const std::int64_t start = blockIdx.x * cols;
  float squares = 0;
  for (std::int64_t i = threadIdx.x; i < cols; i += threads) {
    const auto value = static_cast<float>(x.at(start + i));
    squares += value * value;
    if (flaw == Flaw::f16_squares) squares = __half2float(__float2half(squares));
  }
  const float scale = rsqrtf(across_block(squares, Plus(), flaw != Flaw::race) / planned_cols + eps);
  for (std::int64_t i = threadIdx.x; i < cols; i += threads) {
    const auto value = static_cast<float>(x.at(start + i) * scale * weight.at(i));
    out.set(start + i, flaw == Flaw::truncation ? truncated_to_bf16(value) : value);
  }
}

Kernel softmax(Flaw flaw, void (*kernel)(Tensor, Tensor, Flaw) = softmax_fused) {
  return [=](const Call& call) {
    const Tensor x = call.tensor(0);
    kernel<<<x.shape[0], threads, 0, call.stream()>>>(x, call.tensor(1), flaw);
    require(cudaGetLastError());
  };
}

Kernel running_softmax(Flaw flaw) {
  return [flaw](const Call& call) {
    const Tensor x = call.tensor(0);
    auto* tops = static_cast<float*>(call.workspace());
    running_softmax_rows<<<x.shape[0], threads, 0, call.stream()>>>(x, call.tensor(1), tops, flaw);
    require(cudaGetLastError());
  };
}

Kernel rms_norm(Flaw flaw) {
  return [flaw](const Call& call) {
    const Tensor x = call.tensor(0);
    const auto eps = static_cast<float>(call.problem().number("eps"));
    const auto cols =
        static_cast<float>(flaw == Flaw::cached_plan ? columns_of_cached_plan(call) : x.shape[1]);
    rms_norm_rows<<<x.shape[0], threads, 0, call.stream()>>>(x, call.tensor(1), call.tensor(2), cols, eps,
                                                             flaw);
    require(cudaGetLastError());
  };
}

}  // namespace

void plant_in_rows(const Planter& planter) {
  planter.plant("rms_norm", "f16_squares", rms_norm(Flaw::none), rms_norm(Flaw::f16_squares));
  planter.plant("rms_norm", "race", rms_norm(Flaw::none), rms_norm(Flaw::race));
  planter.plant("rms_norm", "truncation", rms_norm(Flaw::none), rms_norm(Flaw::truncation));
  planter.plant("rms_norm", "cached_plan", rms_norm(Flaw::none), rms_norm(Flaw::cached_plan));
  const auto plant_running = [&](const char* name, Flaw flaw) {
    planter.plant("softmax", name, running_softmax(Flaw::none), running_softmax(flaw),
                  with_floats_for_rows());
  };
  plant_running("masked_tile", Flaw::masked_tile);
  plant_running("stale_workspace", Flaw::stale_workspace);
  plant_running("wrong_row", Flaw::wrong_row);
  planter.plant("softmax", "no_maximum", softmax(Flaw::none), softmax(Flaw::no_maximum));
  planter.plant("softmax", "aligned_rows", softmax(Flaw::none), softmax(Flaw::aligned_rows));
  planter.plant("softmax", "plain_kernel", softmax(Flaw::none), softmax(Flaw::none, softmax_plain));
}

}  // namespace faults
