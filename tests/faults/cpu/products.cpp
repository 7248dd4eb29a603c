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

}  // namespace

void plant_in_products(const Planter& planter) {
  planter.plant("gemm", "tf32_math", multiply<Shortened::nothing>, multiply<Shortened::inputs>);
  planter.plant("gemm", "f16_accumulator", multiply<Shortened::nothing>, multiply<Shortened::sums>);
}

}  // namespace faults
