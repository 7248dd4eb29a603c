// One matrix product as cuBLASLt describes it.
#pragma once

#include "common/cuda_blas.h"
#include "gemm/product.h"

namespace opgate::kernels::gemm {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

void set_attribute(const auto& setter, const auto& of, auto attribute, auto value) {
  check(setter(of.get(), attribute, static_cast<const void*>(&value), sizeof value),
        "setting an attribute of cuBLASLt");
}

/// cuBLASLt is column-major, so its A is the product's b, and its B the product's a.
class LtProduct {
 public:
  explicit LtProduct(const Product& product);

  void set(cublasLtMatmulDescAttributes_t attribute, auto value) {
    set_attribute(cublasLtMatmulDescSetAttribute, operation_, attribute, value);
  }
  /// The heuristic's favourite comes first. There is at least one.
  [[nodiscard]] std::vector<cublasLtMatmulHeuristicResult_t> proposals() const;
  /// On the first cublas_workspace_bytes of the call's workspace.
  void run(const cublasLtMatmulAlgo_t& algorithm, const Call& call) const;

 private:
  Product product_;
  Owned<cublasLtMatmulDesc_t> operation_;
  Owned<cublasLtMatrixLayout_t> a_;
  Owned<cublasLtMatrixLayout_t> b_;
  Owned<cublasLtMatrixLayout_t> out_;
};

}  // namespace opgate::kernels::gemm
