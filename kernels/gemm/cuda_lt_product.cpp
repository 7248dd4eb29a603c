#include "gemm/cuda_lt_product.h"

#include "gemm/cuda_cublas.h"

namespace opgate::kernels::gemm {
namespace {

cublasLtHandle_t lt_handle() {
  // Never destroyed: at exit the CUDA context may be gone already.
  static cublasLtHandle_t handle = [] {
    cublasLtHandle_t made = nullptr;
    check(cublasLtCreate(&made), "cublasLtCreate");
    return made;
  }();
  return handle;
}

/// Dense column-major matrices, one after another.
Owned<cublasLtMatrixLayout_t> lt_layout(Dtype dtype, std::int64_t rows, std::int64_t elements,
                                        std::int64_t batch) {
  cublasLtMatrixLayout_t made = nullptr;
  check(cublasLtMatrixLayoutCreate(&made, cuda_type(dtype), rows, elements / rows, rows),
        "cublasLtMatrixLayoutCreate");
  Owned<cublasLtMatrixLayout_t> layout(made, cublasLtMatrixLayoutDestroy);
  if (batch == 1) return layout;
  set_attribute(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                blas_size(batch));
  set_attribute(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                elements);
  return layout;
}

Owned<cublasLtMatmulDesc_t> lt_operation(const Product& product) {
  const cudaDataType_t scale_type = product.dtype == Dtype::f64 ? CUDA_R_64F : CUDA_R_32F;
  cublasLtMatmulDesc_t made = nullptr;
  check(cublasLtMatmulDescCreate(&made, compute_type(product.dtype), scale_type), "cublasLtMatmulDescCreate");
  Owned<cublasLtMatmulDesc_t> described(made, cublasLtMatmulDescDestroy);
  set_attribute(cublasLtMatmulDescSetAttribute, described, CUBLASLT_MATMUL_DESC_TRANSA,
                operation(product.b_transposed));
  set_attribute(cublasLtMatmulDescSetAttribute, described, CUBLASLT_MATMUL_DESC_TRANSB,
                operation(product.a_transposed));
  return described;
}

Owned<cublasLtMatmulPreference_t> lt_preference() {
  cublasLtMatmulPreference_t made = nullptr;
  check(cublasLtMatmulPreferenceCreate(&made), "cublasLtMatmulPreferenceCreate");
  Owned<cublasLtMatmulPreference_t> preference(made, cublasLtMatmulPreferenceDestroy);
  set_attribute(cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                std::uint64_t{cublas_workspace_bytes});
  // The other schemes of split-K add their parts in the output's dtype.
  set_attribute(cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  return preference;
}

}  // namespace

LtProduct::LtProduct(const Product& product)
    : product_(product),
      operation_(lt_operation(product)),
      a_(lt_layout(product.dtype, product.lda(), product.m * product.k, product.batch)),
      b_(lt_layout(product.dtype, product.ldb(), product.k * product.n, product.batch)),
      out_(lt_layout(product.output_dtype, product.n, product.m * product.n, product.batch)) {}

std::vector<cublasLtMatmulHeuristicResult_t> LtProduct::proposals() const {
  constexpr int most = 8;
  std::vector<cublasLtMatmulHeuristicResult_t> found(most);
  int count = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(lt_handle(), operation_.get(), b_.get(), a_.get(), out_.get(),
                                     out_.get(), lt_preference().get(), most, found.data(), &count);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "cublasLtMatmulAlgoGetHeuristic");
  found.resize(count);
  std::erase_if(found, [](const auto& proposal) { return proposal.state != CUBLAS_STATUS_SUCCESS; });
  if (!found.empty()) return found;
  const std::string fp8_needs =
      ". For fp8 it needs f8e4m3, layout = \"nt\", sizes in steps of 16, and Ada or later";
  throw Unsupported("cuBLASLt has no algorithm for this product" +
                    (size_of(product_.dtype) == 1 ? fp8_needs : ""));
}

void LtProduct::run(const cublasLtMatmulAlgo_t& algorithm, const Call& call) const {
  check(cublasLtMatmul(lt_handle(), operation_.get(), scalar_one(product_.dtype), product_.b, b_.get(),
                       product_.a, a_.get(), scalar_zero(product_.dtype), product_.out, out_.get(),
                       product_.out, out_.get(), &algorithm, call.workspace(), cublas_workspace_bytes,
                       call.stream()),
        "cublasLtMatmul");
}

}  // namespace opgate::kernels::gemm
