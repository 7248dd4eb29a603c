#include "rows/cpu.h"

#include "common/cpu_support.h"
#include "common/registry.h"

namespace opgate::kernels::layer_norm {
namespace {

OPGATE_VECTORISED void layer_norm_floats(const float* x, float* out, std::int64_t cols, rows::Vectors vectors,
                                         float eps) {
  const auto count = static_cast<float>(cols);
  const float mean = rows::lane_sum(x, cols, [](float value) { return value; }) / count;
  const float squares =
      rows::lane_sum(x, cols, [mean](float value) { return (value - mean) * (value - mean); });
  const float scale = 1 / std::sqrt(squares / count + eps);
  for (std::int64_t i = 0; i < cols; ++i)
    out[i] = (x[i] - mean) * scale * vectors.weight[i] + vectors.bias[i];
}

Prepared set_up_simd(const Call& call) {
  call.report_kernel("layer_norm_floats");
  const auto eps = static_cast<float>(call.problem().number("eps"));
  return rows::for_each_row(call, {"weight", "bias"}, [eps](auto... row) { layer_norm_floats(row..., eps); });
}

const Registration cpu_registration([](Registry& registry) {
  registry.add(in_f32(implementation("layer_norm", "simd", Device::cpu, set_up_simd)));
});

}  // namespace
}  // namespace opgate::kernels::layer_norm
