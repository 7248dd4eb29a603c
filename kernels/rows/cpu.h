// What the CPU implementations of row operators share. They work on one row at a time, in f32.
#pragma once

#include "opgate/implementation.hpp"

namespace opgate::kernels::rows {

/// The sum of `term(x)` over a row. The lanes are explicit, since a compiler may not reorder a sum.
template <class Term>
[[gnu::always_inline]] inline float lane_sum(const float* x, std::int64_t count, Term term) {
  constexpr int width = 32;
  float lanes[width] = {};
  std::int64_t i = 0;
  for (; i + width <= count; i += width) {
    for (int lane = 0; lane < width; ++lane) lanes[lane] += term(x[i + lane]);
  }
  for (int lane = 0; lane < count - i; ++lane) lanes[lane] += term(x[i + lane]);
  for (int half = width / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

/// Up to two vectors of `cols` elements, as floats.
struct Vectors {
  const float* weight = nullptr;
  const float* bias = nullptr;
};

using RowFunction = std::function<void(const float* x, float* out, std::int64_t cols, Vectors vectors)>;

/// Applies `function` to each row of the call's `x`. `vectors` names its weight and bias, where it has them.
Prepared for_each_row(const Call& call, const std::vector<std::string>& vectors, RowFunction function);

}  // namespace opgate::kernels::rows
