#include "sum/cpu.h"

#include "common/cpu_support.h"
#include "common/registry.h"

namespace opgate::kernels::sum {
namespace {

/// The lanes are explicit, since a compiler may not reorder a sum. So every CPU gives the same bits, too.
OPGATE_VECTORISED float sum_floats(const float* x, std::int64_t count) {
  constexpr int width = 64;
  float lanes[width] = {};
  std::int64_t i = 0;
  for (; i + width <= count; i += width) {
    for (int lane = 0; lane < width; ++lane) lanes[lane] += x[i + lane];
  }
  for (int lane = 0; lane < count - i; ++lane) lanes[lane] += x[i + lane];
  for (int half = width / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

Prepared set_up_simd(const Call& call) {
  call.report_kernel("sum_floats");
  return runs([x = call.tensor("x"), out = call.tensor("out")] { out.set(0, sum_run(x, 0, x.shape[0])); });
}

const Registration cpu_registration([](Registry& registry) {
  Implementation simd = in_f32(implementation("sum", "simd", Device::cpu, set_up_simd));
  simd.library = true;
  registry.add(simd);
});

}  // namespace

double sum_run(const Tensor& x, std::int64_t first, std::int64_t count) {
  float spare[float_chunk];
  double total = 0;
  for (std::int64_t done = 0; done < count; done += float_chunk) {
    const std::int64_t now = std::min(float_chunk, count - done);
    total += sum_floats(as_floats(x.pointer, x.dtype, first + done, now, spare), now);
  }
  return total;
}

}  // namespace opgate::kernels::sum
