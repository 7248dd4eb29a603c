#include <cublas_v2.h>

#include "planted.h"

namespace faults {
namespace {

void require_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

cublasHandle_t handle_for(const Call& call, cublasMath_t math) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) require_blas(cublasCreate(&handle));
  require_blas(cublasSetStream(handle, call.stream()));
  require_blas(cublasSetWorkspace(handle, call.workspace(), call.workspace_bytes()));
  require_blas(cublasSetMathMode(handle, math));
  return handle;
}

/// cuBLAS is column-major, so it is asked for the transposed product, bᵀ·aᵀ.
Kernel multiply(cublasMath_t math, cublasComputeType_t compute) {
  return [=](const Call& call) {
    const Tensor a = call.tensor(0);
    const Tensor out = call.tensor(2);
    const std::int64_t m = a.shape[a.ndim - 2];
    const std::int64_t k = a.shape[a.ndim - 1];
    const std::int64_t n = out.shape[out.ndim - 1];
    const cudaDataType type = a.dtype == Dtype::f16 ? CUDA_R_16F : CUDA_R_32F;
    const float one = 1;
    const float zero = 0;
    const std::uint16_t half_one = opgate::float_to_f16(1);
    const void* alpha = compute == CUBLAS_COMPUTE_16F ? static_cast<const void*>(&half_one) : &one;
    require_blas(cublasGemmStridedBatchedEx_64(handle_for(call, math), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k,
                                               alpha, call.tensor(1).pointer, type, n, k * n, a.pointer, type,
                                               k, m * k, &zero, out.pointer, type, n, m * n,
                                               out.elements() / (m * n), compute, CUBLAS_GEMM_DEFAULT));
  };
}

}  // namespace

void plant_in_products(const Planter& planter) {
  opgate::Implementation on_blas;
  on_blas.workspace = [](const opgate::Problem&) { return std::size_t{32} << 20; };
  const Kernel honest = multiply(CUBLAS_DEFAULT_MATH, CUBLAS_COMPUTE_32F);
  for (const char* op : {"gemm", "batched_gemm"}) {
    planter.plant(op, "tf32_math", honest, multiply(CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_COMPUTE_32F), on_blas);
  }
  planter.plant("gemm", "f16_accumulator", honest, multiply(CUBLAS_DEFAULT_MATH, CUBLAS_COMPUTE_16F),
                on_blas);
}

}  // namespace faults
