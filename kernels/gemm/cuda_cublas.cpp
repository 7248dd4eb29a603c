#include "gemm/cuda_cublas.h"

namespace opgate::kernels::gemm {
namespace {

Prepared set_up_cublas(const Call& call) {
  // cuBLAS offers 8-bit floats through its Lt interface alone.
  if (size_of(call.problem().dtype()) == 1) return cublaslt("gemm").setup(call);
  return runs(
      [handle = cublas_for(call), product = product_of(call)] { multiply_with_cublas(handle, product); });
}

const Registration cublas_registration([](Registry& registry) {
  Implementation library = on_cublas("gemm", "cublas", set_up_cublas);
  library.library = true;
  registry.add(library);
  registry.add(cublaslt("gemm"));
});

}  // namespace

void multiply_with_cublas(cublasHandle_t handle, const Product& product) {
  const Dtype dtype = product.dtype;
  check(
      cublasGemmEx(handle, operation(product.b_transposed), operation(product.a_transposed),
                   blas_size(product.n), blas_size(product.m), blas_size(product.k), scalar_one(dtype),
                   product.b, cuda_type(dtype), blas_size(product.ldb()), product.a, cuda_type(dtype),
                   blas_size(product.lda()), scalar_zero(dtype), product.out, cuda_type(product.output_dtype),
                   blas_size(product.n), compute_type(dtype), CUBLAS_GEMM_DEFAULT),
      "cublasGemmEx");
}

Implementation on_cublas(std::string op, std::string name, std::function<Prepared(const Call&)> setup) {
  Implementation made = implementation(std::move(op), std::move(name), Device::cuda, std::move(setup));
  made.workspace = [](const Problem&) { return cublas_workspace_bytes; };
  return made;
}

}  // namespace opgate::kernels::gemm
