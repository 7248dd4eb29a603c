// Picks the tiling of the fused kernel, and launches it.
#include "attention/cuda.h"
#include "attention/fused_kernel.cuh"
#include "common/cuda_support.h"
#include "common/registry.h"

namespace opgate::kernels::attention {
namespace {

constexpr int widest_head = 160;

template <class T, class Tiles>
Prepared launch(const Call& call, const Shape& shape) {
  const std::int64_t blocks = shape.heads * ceil_div(shape.seq, Tiles::queries);
  if (blocks > INT32_MAX) throw Unsupported("the queries need more blocks than a grid holds");
  if (device_info().major < 8 || device_info().shared_bytes_optin < Tiles::shared_bytes) {
    throw Unsupported("the fused kernel needs compute capability 8.0 and " +
                      std::to_string(Tiles::shared_bytes) + " bytes of shared memory");
  }
  const auto kernel = attention_fused<T, Tiles>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Tiles::shared_bytes),
        "raising attention_fused's shared memory");
  const FusedArguments<T> arguments{call.tensor("q").data<T>(),
                                    call.tensor("k").data<T>(),
                                    call.tensor("v").data<T>(),
                                    call.tensor("out").data<T>(),
                                    shape.seq,
                                    shape.head_size,
                                    shape.causal,
                                    static_cast<float>(shape.scale * rows::log2_e)};
  call.report_kernel("attention_fused");
  return runs([=, stream = call.stream()] {
    kernel<<<blocks, Tiles::threads, Tiles::shared_bytes, stream>>>(arguments);
    check_launch("attention_fused");
  });
}

/// The wider the head, the fewer registers are left for scores. These tiles won a sweep on an H100.
template <class T>
Prepared launch_for_head(const Call& call) {
  const Shape shape(call.problem());
  if (shape.head_size <= 48) return launch<T, Tiling<48, 128>>(call, shape);
  if (shape.head_size <= 64) return launch<T, Tiling<64, 128>>(call, shape);
  if (shape.head_size <= 80) return launch<T, Tiling<80, 64>>(call, shape);
  if (shape.head_size <= 128) return launch<T, Tiling<128, 32>>(call, shape);
  return launch<T, Tiling<widest_head, 32>>(call, shape);
}

}  // namespace

bool can_fuse(const Problem& problem) {
  const Shape shape(problem);
  return size_of(problem.dtype()) == 2 && shape.head_size % 8 == 0 && shape.head_size <= widest_head;
}

Prepared set_up_fused(const Call& call) {
  if (!can_fuse(call.problem())) {
    throw Unsupported("the fused kernel takes f16 or bf16, and head sizes that are multiples of 8, up to " +
                      std::to_string(widest_head));
  }
  return call.problem().dtype() == Dtype::f16 ? launch_for_head<__half>(call)
                                              : launch_for_head<__nv_bfloat16>(call);
}

}  // namespace opgate::kernels::attention
