#include <bit>

#include "planted.h"

namespace faults {
namespace {

/// To the ten fraction bits that TF32 and f16 both have.
float shortened(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::bit_cast<float>((bits + 0xFFFU + (bits >> 13 & 1)) & ~0x1FFFU);
}

std::vector<float> floats_of(const Tensor& tensor, bool shorten) {
  std::vector<float> values;
  values.reserve(static_cast<std::size_t>(tensor.elements()));
  for (std::int64_t i = 0; i < tensor.elements(); ++i) {
    const auto value = static_cast<float>(tensor.at(i));
    values.push_back(shorten ? shortened(value) : value);
  }
  return values;
}

enum class Shortened { nothing, inputs, sums };

template <Shortened what>
void multiply(const Call& call) {
  call.report_kernel(what == Shortened::inputs ? "gemm_tf32" : "gemm");
  const std::vector<float> a = floats_of(call.tensor(0), what == Shortened::inputs);
  const std::vector<float> b = floats_of(call.tensor(1), what == Shortened::inputs);
  const Tensor out = call.tensor(2);
  const auto m = static_cast<std::size_t>(out.shape[0]);
  const auto n = static_cast<std::size_t>(out.shape[1]);
  const std::size_t k = a.size() / m;
  for (std::size_t i = 0; i < m; ++i) {
    std::vector<float> row(n);
    for (std::size_t p = 0; p < k; ++p) {
      const float factor = a[i * k + p];
      for (std::size_t j = 0; j < n; ++j) row[j] += factor * b[p * n + j];
      // A tensor core rounds once for every 16 terms, which is harder to see than once for each.
      if (what == Shortened::sums && p % 16 == 15)
        std::transform(row.begin(), row.end(), row.begin(), shortened);
    }
    for (std::size_t j = 0; j < n; ++j) out.set(static_cast<std::int64_t>(i * n + j), row[j]);
  }
}

void multiply_row(const float* a, const float* b, float* out, std::int64_t k, std::int64_t n) {
  std::fill_n(out, n, 0.0F);
  for (std::int64_t p = 0; p < k; ++p) {
    for (std::int64_t j = 0; j < n; ++j) out[j] += a[p] * b[p * n + j];
  }
}

/// Each group's rows are shared out among at most eight tasks, of which an empty group gets none.
Kernel multiply_groups(bool skips_empty) {
  return [skips_empty](const Call& call) {
    const Tensor b = call.tensor("b");
    const std::int64_t k = b.shape[1];
    const std::int64_t n = b.shape[2];
    const float* a = call.tensor("a").data<float>();
    float* out = call.tensor("out").data<float>();
    const std::int32_t* ends = call.tensor("offsets").data<std::int32_t>();
    for (std::int64_t group = 0, first = 0; group < b.shape[0]; first = ends[group++]) {
      const std::int64_t rows = ends[group] - first;
      if (skips_empty && rows == 0) continue;
      std::vector<std::vector<std::int64_t>> tasks(std::min<std::int64_t>(rows, 8));
      tasks.at(0).reserve(rows);
      for (std::int64_t row = 0; row < rows; ++row) tasks[row % tasks.size()].push_back(first + row);
      const float* matrix = b.data<float>() + group * k * n;
      for (const std::vector<std::int64_t>& task : tasks) {
        for (const std::int64_t row : task) multiply_row(a + row * k, matrix, out + row * n, k, n);
      }
    }
  };
}

}  // namespace

void plant_in_products(const Planter& planter) {
  planter.plant("gemm", "tf32_math", multiply<Shortened::nothing>, multiply<Shortened::inputs>);
  planter.plant("gemm", "f16_accumulator", multiply<Shortened::nothing>, multiply<Shortened::sums>);
}

void plant_in_groups(const Planter& planter) {
  planter.plant("grouped_gemm", "no_tokens", multiply_groups(true), multiply_groups(false));
}

}  // namespace faults
