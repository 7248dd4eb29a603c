// sum_axis through cuBLAS, as a product with a vector of ones.
#include "gemm/cuda_cublas.h"
#include "sum/reduction.h"

namespace opgate::kernels::sum_axis {
namespace {

std::shared_ptr<void> device_ones(Dtype dtype, std::int64_t count) {
  std::vector<std::byte> ones(count * size_of(dtype));
  for (std::int64_t i = 0; i < count; ++i) store(ones.data(), dtype, i, 1);
  return device_copy(ones.data(), ones.size());
}

Prepared set_up_cublas(const Call& call) {
  const sum::Reduction reduction(call);
  const Dtype dtype = reduction.x.dtype;
  const std::shared_ptr<void> ones = device_ones(dtype, reduction.length);
  const gemm::Product product{.a = ones.get(),
                              .b = reduction.x.pointer,
                              .out = call.tensor("out").pointer,
                              .dtype = dtype,
                              .output_dtype = dtype,
                              .n = reduction.outputs,
                              .k = reduction.length,
                              .b_transposed = call.problem().integer("axis") == 1};
  return runs([product, ones, handle = cublas_for(call)] { gemm::multiply_with_cublas(handle, product); });
}

const Registration cublas_registration([](Registry& registry) {
  Implementation library = gemm::on_cublas("sum_axis", "cublas", set_up_cublas);
  library.library = true;
  registry.add(library);
});

}  // namespace
}  // namespace opgate::kernels::sum_axis
