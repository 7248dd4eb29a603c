#include "gemm/cpu.h"

namespace opgate::kernels::batched_gemm {
namespace {

std::vector<gemm::Product> one_by_one(const Call& call) {
  const gemm::Product all = gemm::product_of(call);
  std::vector<gemm::Product> products;
  products.reserve(all.batch);
  for (std::int64_t i = 0; i < all.batch; ++i) products.push_back(all.part(i * all.m, (i + 1) * all.m, i));
  return products;
}

const Registration cpu_registration([](Registry& registry) {
  registry.add(gemm::openblas("batched_gemm", one_by_one));
});

}  // namespace
}  // namespace opgate::kernels::batched_gemm
