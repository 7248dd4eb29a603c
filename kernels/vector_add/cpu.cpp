#include "common/cpu_support.h"
#include "common/registry.h"

namespace opgate::kernels::vector_add {
namespace {

OPGATE_VECTORISED void add_floats(const float* a, const float* b, float* out, std::int64_t n) {
  for (std::int64_t i = 0; i < n; ++i) out[i] = a[i] + b[i];
}

void add_widened(const Tensor& a, const Tensor& b, const Tensor& out) {
  float left[float_chunk];
  float right[float_chunk];
  float total[float_chunk];
  for (std::int64_t first = 0; first < out.shape[0]; first += float_chunk) {
    const std::int64_t count = std::min(float_chunk, out.shape[0] - first);
    add_floats(as_floats(a.pointer, a.dtype, first, count, left),
               as_floats(b.pointer, b.dtype, first, count, right), total, count);
    narrow(total, element_address(out.pointer, out.dtype, first), out.dtype, count);
  }
}

Prepared set_up_simd(const Call& call) {
  const Tensor a = call.tensor("a");
  const Tensor b = call.tensor("b");
  const Tensor out = call.tensor("out");
  if (out.dtype == Dtype::f32) {
    call.report_kernel("add_floats");
    return runs([=] { add_floats(a.data<float>(), b.data<float>(), out.data<float>(), out.shape[0]); });
  }
  call.report_kernel("add_widened");
  return runs([=] { add_widened(a, b, out); });
}

const Registration cpu_registration([](Registry& registry) {
  Implementation simd = in_f32(implementation("vector_add", "simd", Device::cpu, set_up_simd));
  simd.library = true;
  registry.add(simd);
});

}  // namespace
}  // namespace opgate::kernels::vector_add
