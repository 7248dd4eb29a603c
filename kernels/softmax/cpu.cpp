#include "softmax/cpu.h"

#include <bit>

#include "common/cpu_support.h"
#include "common/registry.h"
#include "rows/cpu.h"

namespace opgate::kernels::softmax {
namespace {

/// An integer that orders as the float does, and the way back. Compilers vectorise a maximum of integers, but
/// not one of floats, for fear of NaN.
constexpr std::int32_t flip_negatives(std::int32_t bits) {
  return bits ^ (bits >> 31 & 0x7FFFFFFF);
}

/// e^x for x <= 0, and 0 under e^-87. NaN stays NaN. A call of std::exp would keep the loop from being
/// vectorised.
[[gnu::always_inline]] inline float exp_of_negative(float x) {
  constexpr auto lowest = std::bit_cast<std::uint32_t>(-87.0F);
  constexpr auto minus_infinity = std::bit_cast<std::uint32_t>(-INFINITY);
  // The bits of negative floats rise as the floats fall, and those of NaN lie beyond -inf.
  const bool underflows = std::bit_cast<std::uint32_t>(x) - lowest <= minus_infinity - lowest;
  // Adding 1.5 * 2^23 rounds to a whole number n, and leaves it in the low bits. Then e^x = 2^n * e^r.
  const float shifted = x * 1.44269504F + 0x1.8p23F;
  const float n = shifted - 0x1.8p23F;
  // ln 2 comes in two parts, the first so short that its product with n is exact.
  const float r = x - n * 0x1.62ep-1F - n * 3.19461849e-5F;
  const float high_terms = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
  const float series = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * high_terms)));
  const float power = series * std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127) << 23);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(power) & (underflows ? 0U : ~0U));
}

OPGATE_VECTORISED void softmax_floats(const float* x, float* out, std::int64_t count) {
  std::int32_t highest = INT32_MIN;
  for (std::int64_t i = 0; i < count; ++i)
    highest = std::max(highest, flip_negatives(std::bit_cast<std::int32_t>(x[i])));
  const auto top = std::bit_cast<float>(flip_negatives(highest));
  for (std::int64_t i = 0; i < count; ++i) out[i] = exp_of_negative(x[i] - top);
  const float share = 1 / rows::lane_sum(out, count, [](float weight) { return weight; });
  for (std::int64_t i = 0; i < count; ++i) out[i] *= share;
}

Prepared set_up_simd(const Call& call) {
  call.report_kernel("softmax_floats");
  return rows::for_each_row(call, {}, [](const float* x, float* out, std::int64_t cols, rows::Vectors) {
    softmax_floats(x, out, cols);
  });
}

const Registration cpu_registration([](Registry& registry) {
  registry.add(in_f32(implementation("softmax", "simd", Device::cpu, set_up_simd)));
});

}  // namespace

void softmax_row(const float* x, float* out, std::int64_t count) {
  softmax_floats(x, out, count);
}

}  // namespace opgate::kernels::softmax
