#include "sum/cpu.h"

#include "common/cpu_support.h"
#include "common/registry.h"

namespace opgate::kernels::sum_axis {
namespace {

void sum_rows(const Tensor& x, const Tensor& out) {
  const std::int64_t cols = x.shape[1];
  for (std::int64_t row = 0; row < x.shape[0]; ++row) out.set(row, sum::sum_run(x, row * cols, cols));
}

OPGATE_VECTORISED void add_row(const float* row, double* totals, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) totals[i] += row[i];
}

void sum_columns(const Tensor& x, const Tensor& out) {
  const std::int64_t cols = x.shape[1];
  float spare[float_chunk];
  for (std::int64_t first = 0; first < cols; first += float_chunk) {
    const std::int64_t count = std::min(float_chunk, cols - first);
    double totals[float_chunk] = {};
    for (std::int64_t row = 0; row < x.shape[0]; ++row) {
      add_row(as_floats(x.pointer, x.dtype, row * cols + first, count, spare), totals, count);
    }
    for (std::int64_t i = 0; i < count; ++i) out.set(first + i, totals[i]);
  }
}

Prepared set_up_simd(const Call& call) {
  const bool by_column = call.problem().integer("axis") == 0;
  call.report_kernel(by_column ? "sum_columns" : "sum_rows");
  const auto kernel = by_column ? sum_columns : sum_rows;
  return runs([kernel, x = call.tensor("x"), out = call.tensor("out")] { kernel(x, out); });
}

const Registration cpu_registration([](Registry& registry) {
  Implementation simd = in_f32(implementation("sum_axis", "simd", Device::cpu, set_up_simd));
  simd.library = true;
  registry.add(simd);
});

}  // namespace
}  // namespace opgate::kernels::sum_axis
