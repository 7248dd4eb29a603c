// cuBLAS, on a call's stream and workspace.
#pragma once

#include <array>

#include "common/cuda_blas_library.h"
#include "common/cuda_support.h"

namespace opgate::kernels {

/// What NVIDIA recommends for Hopper.
inline constexpr std::size_t cublas_workspace_bytes = std::size_t{32} << 20;

/// A problem that cuBLAS does not support is Unsupported; any other failure is an error.
void check(cublasStatus_t status, const char* what);

/// Of the library that was loaded, which need not be the one that this was compiled with.
std::array<int, 3> cublas_version();

/// The process's handle, set to the call's stream and the first cublas_workspace_bytes of its workspace.
cublasHandle_t cublas_for(const Call& call);

cudaDataType_t cuda_type(Dtype dtype);
/// Sums are kept in f32, or f64. Only the dtype tf32 lets tensor cores round f32 factors.
cublasComputeType_t compute_type(Dtype dtype);

/// The alpha and beta of a plain product, in the compute type.
const void* scalar_one(Dtype dtype);
const void* scalar_zero(Dtype dtype);

}  // namespace opgate::kernels
