// How far a value or a scale is from what the format allows: 0 is right, and over 1 fails.
#pragma once

#include "opgate/comparisons.hpp"
#include "quantize/blocks.h"

namespace opgate::kernels::quantize {

/// A quotient in f32, or a product with a reciprocal, may turn a near tie either way.
inline constexpr double quotient_error = 0x1p-20;

/// How much farther from `exact` a value lies than the nearest of its dtype does, as a score.
OPGATE_HD inline double rounding_score(Dtype dtype, double found, double exact) {
  const double largest = dtype == Dtype::f4e2m1 ? 6 : 448;
  const double within_range = exact < -largest ? -largest : exact > largest ? largest : exact;
  const double nearest = dtype == Dtype::f4e2m1
                             ? e2m1_to_float(float_to_e2m1(static_cast<float>(within_range)))
                             : round_to(dtype, within_range);
  const double excess = fabs(found - within_range) - fabs(nearest - within_range);
  // No acceptance is to cover an output of zeros.
  if (!(excess <= fabs(within_range) / 4)) return wrong_score;
  return excess > 0 ? excess / (2 * quotient_error * fabs(within_range)) : 0;
}

OPGATE_HD inline double scale_score(double scale, double maximum, const BlockFormat& format) {
  if (!std::isfinite(scale) || scale < 0) return wrong_score;
  if (maximum == 0) return 0;  // any scale serves
  const double exact = maximum / format.largest();
  constexpr double highest_floor =
      1.001 / (448 * 512);  // some kernels keep a scale from getting smaller than this
  if (scale >= exact && scale <= highest_floor) return 0;
  if (format.scales == Dtype::f32) return fabs(scale / exact - 1) / quotient_error;
  if (format.scales == Dtype::f8e4m3) {
    constexpr double least_normal = 0x1p-6;  // at which some kernels clamp it
    return exact < least_normal && scale >= exact && scale <= least_normal
               ? 0
               : rounding_score(format.scales, scale, exact);
  }
  // NVIDIA's libraries round the scale up instead, so that nothing saturates.
  const double lower = ldexp(1.0, floor_exponent(maximum, format));
  return scale == lower || (scale == 2 * lower && exact > lower * (1 - quotient_error)) ? 0 : wrong_score;
}

OPGATE_HD inline double value_score(const Tensor& x, const BlockScaled& out, std::int64_t i) {
  const std::int64_t width = x.shape[1];
  const double scale = out.scales.decoded(out.format.scale_index(i / width, i % width, width));
  const double found = out.values.decoded(i);
  // Under a scale of zero every finite value stands for zero.
  return rounding_score(out.format.values, found, scale > 0 ? x.at(i) / scale : found);
}

/// The place of the output `scale` among the operator's tensors.
inline constexpr std::size_t scale_tensor = 2;

}  // namespace opgate::kernels::quantize
