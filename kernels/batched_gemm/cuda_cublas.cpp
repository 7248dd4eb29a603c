#include "gemm/cuda_cublas.h"

namespace opgate::kernels::batched_gemm {
namespace {

using gemm::blas_size;

void multiply_batch(cublasHandle_t handle, const gemm::Product& product) {
  const Dtype dtype = product.dtype;
  const cudaDataType_t type = cuda_type(dtype);
  const int m = blas_size(product.m);
  const int n = blas_size(product.n);
  const int k = blas_size(product.k);
  check(cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, scalar_one(dtype), product.b,
                                   type, n, product.k * n, product.a, type, k, product.m * k,
                                   scalar_zero(dtype), product.out, type, n, product.m * n,
                                   blas_size(product.batch), compute_type(dtype), CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");
}

Prepared set_up_cublas(const Call& call) {
  return runs(
      [handle = cublas_for(call), product = gemm::product_of(call)] { multiply_batch(handle, product); });
}

const Registration cublas_registration([](Registry& registry) {
  Implementation library = gemm::on_cublas("batched_gemm", "cublas", set_up_cublas);
  library.library = true;
  registry.add(library);
  registry.add(gemm::cublaslt("batched_gemm"));
});

}  // namespace
}  // namespace opgate::kernels::batched_gemm
