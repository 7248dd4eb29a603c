#include "rows/cpu.h"

#include "common/cpu_support.h"
#include "common/registry.h"

namespace opgate::kernels::rms_norm {
namespace {

OPGATE_VECTORISED void rms_norm_floats(const float* x, float* out, std::int64_t cols, rows::Vectors vectors,
                                       float eps) {
  const float squares = rows::lane_sum(x, cols, [](float value) { return value * value; });
  const float scale = 1 / std::sqrt(squares / static_cast<float>(cols) + eps);
  for (std::int64_t i = 0; i < cols; ++i) out[i] = x[i] * scale * vectors.weight[i];
}

Prepared set_up_simd(const Call& call) {
  call.report_kernel("rms_norm_floats");
  const auto eps = static_cast<float>(call.problem().number("eps"));
  return rows::for_each_row(call, {"weight"}, [eps](auto... row) { rms_norm_floats(row..., eps); });
}

const Registration cpu_registration([](Registry& registry) {
  registry.add(in_f32(implementation("rms_norm", "simd", Device::cpu, set_up_simd)));
});

}  // namespace
}  // namespace opgate::kernels::rms_norm
