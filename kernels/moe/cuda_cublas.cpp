// Two products on cuBLAS for each expert's tokens. cuBLAS takes sizes from the host, so a call waits for the
// routing, and cannot be captured in a graph.
#include "common/cuda_blas.h"
#include "common/registry.h"
#include "moe/cuda_dispatch.h"

namespace opgate::kernels::moe {
namespace {

class ExpertsOnCublas {
 public:
  explicit ExpertsOnCublas(const Call& call)
      : call_(call), handle_(cublas_for(call)), dispatch_(call.problem()), counts_(dispatch_.experts) {
    dispatch_.place_at(static_cast<char*>(call.workspace()) + cublas_workspace_bytes);
  }

  void operator()() {
    dispatch_.queue_gathering(call_);
    if (dispatch_.tokens == 0) return;
    transfer(call_, counts_.data(), dispatch_.counts, counts_.size() * sizeof(std::int32_t));
    const Rows gathered{static_cast<char*>(dispatch_.rows), dispatch_.hidden};
    const Rows projected{static_cast<char*>(dispatch_.projected), 2 * dispatch_.inner};
    multiply(gathered, call_.tensor("w_gate_up"), projected);
    dispatch_.queue_activation(call_);
    multiply(projected, call_.tensor("w_down"), gathered);
    dispatch_.queue_combining(call_);
  }

 private:
  struct Rows {
    char* data;
    std::int64_t stride;
  };

  /// Each expert's rows of `to` are its rows of `from` times its transposed weights.
  void multiply(Rows from, const Tensor& weights, Rows to) const {
    const Dtype dtype = dispatch_.dtype;
    const cudaDataType_t type = cuda_type(dtype);
    const auto width = static_cast<int>(weights.shape[1]);
    const auto depth = static_cast<int>(weights.shape[2]);
    const char* matrix = weights.data<char>();
    for (const std::int32_t count : counts_) {
      if (count > 0) {
        check(cublasGemmEx(handle_, CUBLAS_OP_T, CUBLAS_OP_N, width, count, depth, scalar_one(dtype), matrix,
                           type, depth, from.data, type, static_cast<int>(from.stride), scalar_zero(dtype),
                           to.data, type, static_cast<int>(to.stride), compute_type(dtype),
                           CUBLAS_GEMM_DEFAULT),
              "cublasGemmEx");
      }
      matrix += weights.strides[0] * size_of(dtype);
      from.data += count * from.stride * size_of(dtype);
      to.data += count * to.stride * size_of(dtype);
    }
  }

  Call call_;
  cublasHandle_t handle_;
  Dispatch dispatch_;
  std::vector<std::int32_t> counts_;
};

const Registration cuda_registration([](Registry& registry) {
  Implementation made = implementation("moe", "cublas", Device::cuda,
                                       [](const Call& call) { return runs(ExpertsOnCublas(call)); });
  made.workspace = [](const Problem& problem) {
    return cublas_workspace_bytes + Dispatch(problem).place_at(nullptr);
  };
  registry.add(std::move(made));
});

}  // namespace
}  // namespace opgate::kernels::moe
