// Matrix products through cuBLAS. It is column-major, so it is asked for the transpose: outᵀ = bᵀ·aᵀ.
#pragma once

#include "common/cuda_blas.h"
#include "common/registry.h"
#include "gemm/product.h"

namespace opgate::kernels::gemm {

inline cublasOperation_t operation(bool transposed) {
  return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/// For a batch of one.
void multiply_with_cublas(cublasHandle_t handle, const Product& product);

/// A CUDA implementation that asks for cuBLAS's workspace.
Implementation on_cublas(std::string op, std::string name, std::function<Prepared(const Call&)> setup);

/// The implementation `cublaslt` of gemm or batched_gemm.
Implementation cublaslt(std::string op);

}  // namespace opgate::kernels::gemm
