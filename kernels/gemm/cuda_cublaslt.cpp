// Matrix products through cuBLASLt, whose proposed algorithms are the candidates of `opgate tune`.
#include "gemm/cuda_cublas.h"
#include "gemm/cuda_lt_product.h"

namespace opgate::kernels::gemm {
namespace {

template <class Value>
std::string algorithm_setting(const cublasLtMatmulAlgo_t& algorithm,
                              cublasLtMatmulAlgoConfigAttributes_t which) {
  Value value = 0;
  std::size_t written = 0;
  check(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, which, &value, sizeof value, &written),
        "cublasLtMatmulAlgoConfigGetAttribute");
  return std::to_string(value);
}

/// Names an algorithm by its settings, which unlike its place in the heuristic's list mean the same in every
/// process.
std::string config_of(const cublasLtMatmulAlgo_t& algorithm) {
  return "algo=" + algorithm_setting<std::int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_ID) +
         ",tile=" + algorithm_setting<std::uint32_t>(algorithm, CUBLASLT_ALGO_CONFIG_TILE_ID) +
         ",stages=" + algorithm_setting<std::uint32_t>(algorithm, CUBLASLT_ALGO_CONFIG_STAGES_ID) +
         ",splits=" + algorithm_setting<std::int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM) +
         ",reduction=" + algorithm_setting<std::uint32_t>(algorithm, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME) +
         ",swizzle=" + algorithm_setting<std::uint32_t>(algorithm, CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING) +
         ",custom=" + algorithm_setting<std::uint32_t>(algorithm, CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION) +
         ",inner=" + algorithm_setting<std::uint16_t>(algorithm, CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID) +
         ",cluster=" + algorithm_setting<std::uint16_t>(algorithm, CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID);
}

cublasLtMatmulAlgo_t chosen_algorithm(const LtProduct& product, std::string_view config) {
  for (const cublasLtMatmulHeuristicResult_t& proposal : product.proposals()) {
    if (config.empty() || config == config_of(proposal.algo)) return proposal.algo;
  }
  throw std::invalid_argument("cuBLASLt does not propose '" + std::string(config) +
                              "' for this product. Run opgate tune again");
}

Prepared set_up_cublaslt(const Call& call) {
  const auto product = std::make_shared<const LtProduct>(product_of(call));
  return runs([product, call, algorithm = chosen_algorithm(*product, call.config())] {
    product->run(algorithm, call);
  });
}

std::vector<std::string> proposed_configs(const Call& call) {
  std::vector<std::string> configs;
  for (const cublasLtMatmulHeuristicResult_t& proposal : LtProduct(product_of(call)).proposals()) {
    const std::string config = config_of(proposal.algo);
    if (std::find(configs.begin(), configs.end(), config) == configs.end()) configs.push_back(config);
  }
  return configs;
}

}  // namespace

Implementation cublaslt(std::string op) {
  Implementation made = on_cublas(std::move(op), "cublaslt", set_up_cublaslt);
  made.candidates = proposed_configs;
  return made;
}

}  // namespace opgate::kernels::gemm
