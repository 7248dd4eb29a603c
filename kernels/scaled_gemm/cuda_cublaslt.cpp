// fp8 products with f32 scales. Those of rows, blocks and tiles need Hopper and cuBLAS 12.9.
#include "gemm/cuda_cublas.h"
#include "gemm/cuda_lt_product.h"
#include "scaled_gemm/cuda_scales.h"
#include "scaled_gemm/factors.h"

namespace opgate::kernels::scaled_gemm {
namespace {

std::pair<ScaleLayout, ScaleLayout> scale_layouts(const Problem& problem) {
  const auto [a, b] = formats_of(problem);
  const std::int64_t k = problem.integer("k");
  return {{a, problem.integer("m"), k}, {b, problem.integer("n"), k}};
}

void set_scale_modes([[maybe_unused]] gemm::LtProduct& product, const Problem& problem) {
  const auto [a, b] = formats_of(problem);
  if (a.scales != Dtype::f32) throw Unsupported("it takes the formats with f32 scales, and not the MX ones");
  if (a.rows == 0) return;
#if CUBLAS_VERSION >= 120900
  const auto mode_of = [](const BlockFormat& format) -> std::int32_t {
    if (format.cols == 0) return CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
    return format.rows == 1 ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F
                            : CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F;
  };
  if (device_info().major == 9 && cublas_version() >= std::array{12, 9, 0}) {
    product.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, mode_of(b));
    product.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, mode_of(a));
    return;
  }
#endif
  throw Unsupported("scales of rows, blocks and tiles need Hopper, and cuBLAS 12.9 to build and to run");
}

Prepared set_up_cublaslt(const Call& call) {
  const Problem problem = call.problem();
  gemm::Product described;
  described.m = problem.integer("m");
  described.n = problem.integer("n");
  described.k = problem.integer("k");
  described.b_transposed = true;
  described.dtype = problem.dtype();
  described.output_dtype = Dtype::bf16;
  described.a = call.tensor("a").pointer;
  described.b = call.tensor("b").pointer;
  described.out = call.tensor("out").pointer;
  const auto product = std::make_shared<gemm::LtProduct>(described);
  set_scale_modes(*product, problem);

  auto [a, b] = scale_layouts(problem);
  a.from = call.tensor("a_scale").data<float>();
  b.from = call.tensor("b_scale").data<float>();
  a.to = static_cast<float*>(call.workspace()) + cublas_workspace_bytes / sizeof(float);
  b.to = a.to + a.bytes / sizeof(float);
  product->set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, b.bytes > 0 ? b.to : b.from);
  product->set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, a.bytes > 0 ? a.to : a.from);
  return runs([product, call, a = a, b = b, algorithm = product->proposals().front().algo] {
    queue_rearranging(call, a, b);
    product->run(algorithm, call);
  });
}

const Registration cuda_registration([](Registry& registry) {
  Implementation cublaslt = implementation("scaled_gemm", "cublaslt", Device::cuda, set_up_cublaslt);
  cublaslt.dtypes = {Dtype::f8e4m3};
  cublaslt.library = true;
  cublaslt.workspace = [](const Problem& problem) {
    const auto [a, b] = scale_layouts(problem);
    return cublas_workspace_bytes + a.bytes + b.bytes;
  };
  registry.add(std::move(cublaslt));
});

}  // namespace
}  // namespace opgate::kernels::scaled_gemm
