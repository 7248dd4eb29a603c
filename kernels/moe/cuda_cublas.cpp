// Two products on cuBLAS for each expert's tokens. cuBLAS takes sizes from the host, so a call waits for the
// routing, and cannot be captured in a graph.
#include "gemm/cuda_cublas.h"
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
    multiply(dispatch_.rows, call_.tensor("w_gate_up"), dispatch_.projected);
    dispatch_.queue_activation(call_);
    multiply(dispatch_.activated, call_.tensor("w_down"), dispatch_.rows);
    dispatch_.queue_combining(call_);
  }

 private:
  /// Each expert's rows of `to` are its rows of `from` times its transposed weights.
  void multiply(const void* from, const Tensor& weights, void* to) const {
    const gemm::Product all{.a = from,
                            .b = weights.pointer,
                            .out = to,
                            .dtype = dispatch_.dtype,
                            .output_dtype = dispatch_.dtype,
                            .n = weights.shape[1],
                            .k = weights.shape[2],
                            .b_transposed = true};
    for (std::int64_t expert = 0, first = 0; expert < dispatch_.experts; first += counts_[expert++]) {
      if (counts_[expert] > 0)
        gemm::multiply_with_cublas(handle_, all.part(first, first + counts_[expert], expert));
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
