#include "common/cuda_blas.h"

#include "common/registry.h"

namespace opgate::kernels {
namespace {

cublasHandle_t create_cublas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "cublasCreate");
  // Otherwise split-K may add its parts in the output's 16 bits.
  check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), "cublasSetMathMode");
  return handle;
}

template <int value>
const void* scalar_of(Dtype dtype) {
  static constexpr double wide = value;
  static constexpr float single = value;
  return dtype == Dtype::f64 ? static_cast<const void*>(&wide) : &single;
}

const Registration cublas_registration([](Registry& registry) {
  if (!has_cublas()) return;
  std::string version;
  for (const int part : cublas_version()) version += (version.empty() ? "" : ".") + std::to_string(part);
  registry.add_library("cublas", version);
});

}  // namespace

void check(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = std::string(what) + ": " + cublasGetStatusString(status);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH)
    throw Unsupported(message);
  throw std::runtime_error(message);
}

std::array<int, 3> cublas_version() {
  const auto property = [](libraryPropertyType part) {
    int number = 0;
    check(cublasGetProperty(part, &number), "cublasGetProperty");
    return number;
  };
  return {property(MAJOR_VERSION), property(MINOR_VERSION), property(PATCH_LEVEL)};
}

cublasHandle_t cublas_for(const Call& call) {
  // Never destroyed: at exit the CUDA context may be gone already.
  static cublasHandle_t handle = create_cublas();
  // Setting the stream drops the workspace, so it comes first.
  check(cublasSetStream(handle, call.stream()), "cublasSetStream");
  check(
      cublasSetWorkspace(handle, call.workspace(), std::min(call.workspace_bytes(), cublas_workspace_bytes)),
      "cublasSetWorkspace");
  return handle;
}

cudaDataType_t cuda_type(Dtype dtype) {
  switch (dtype) {
    case Dtype::f64:
      return CUDA_R_64F;
    case Dtype::f32:
    case Dtype::tf32:
      return CUDA_R_32F;
    case Dtype::f16:
      return CUDA_R_16F;
    case Dtype::bf16:
      return CUDA_R_16BF;
    case Dtype::f8e4m3:
      return CUDA_R_8F_E4M3;
    case Dtype::f8e5m2:
      return CUDA_R_8F_E5M2;
    default:
      throw Unsupported(std::string("cuBLAS does not multiply ") + dtype_name(dtype));
  }
}

cublasComputeType_t compute_type(Dtype dtype) {
  if (dtype == Dtype::f64) return CUBLAS_COMPUTE_64F;
  return dtype == Dtype::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

const void* scalar_one(Dtype dtype) {
  return scalar_of<1>(dtype);
}

const void* scalar_zero(Dtype dtype) {
  return scalar_of<0>(dtype);
}

}  // namespace opgate::kernels
