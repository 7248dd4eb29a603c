#include "common/cpu_support.h"
#include "common/registry.h"
#include "quantize/blocks.h"

namespace opgate::kernels::quantize {
namespace {

void store_scale(const Tensor& scales, std::int64_t index, double maximum, const BlockFormat& format) {
  constexpr int bias = 127;
  if (format.scales == Dtype::f8e8m0) return scales.set(index, floor_exponent(maximum, format) + bias);
  const double exact = maximum / format.largest();
  scales.set(index, format.scales == Dtype::f8e4m3 ? std::min(exact, 448.0) : exact);
}

Prepared set_up_loop(const Call& call) {
  call.report_kernel("quantize_blocks");
  const BlockScaled out = output_of(call);
  const Tensor x = call.tensor("x");
  return runs([x, out, row_values = std::vector<float>(x.shape[1])]() mutable {
    const std::vector<double> maxima = block_maxima(x, out.format);
    for (std::int64_t i = 0; i < std::ssize(maxima); ++i) store_scale(out.scales, i, maxima[i], out.format);
    const std::int64_t width = x.shape[1];
    const std::int64_t block = out.format.cols == 0 ? width : out.format.cols;
    for (std::int64_t row = 0; row < x.shape[0]; ++row) {
      widen(element_address(x.pointer, x.dtype, row * width), x.dtype, row_values.data(), width);
      for (std::int64_t first = 0; first < width; first += block) {
        const auto scale = static_cast<float>(out.scales.decoded(out.format.scale_index(row, first, width)));
        for (std::int64_t col = first; col < std::min(first + block, width); ++col)
          row_values[col] = scale > 0 ? std::clamp(row_values[col] / scale, -448.0F, 448.0F) : 0;
      }
      if (out.format.values == Dtype::f8e4m3) {
        for (std::int64_t col = 0; col < width; ++col) out.values.set(row * width + col, row_values[col]);
        continue;
      }
      for (std::int64_t col = 0; col < width; col += 2)
        out.values.set((row * width + col) / 2,
                       float_to_e2m1(row_values[col]) | float_to_e2m1(row_values[col + 1]) << 4);
    }
  });
}

const Registration cpu_registration([](Registry& registry) {
  registry.add(implementation("quantize", "loop", Device::cpu, set_up_loop));
});

}  // namespace
}  // namespace opgate::kernels::quantize
