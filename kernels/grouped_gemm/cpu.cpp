#include "gemm/cpu.h"

#include "grouped_gemm/groups.h"

namespace opgate::kernels::grouped_gemm {
namespace {

const Registration cpu_registration([](Registry& registry) {
  registry.add(gemm::openblas("grouped_gemm", group_products));
});

}  // namespace
}  // namespace opgate::kernels::grouped_gemm
