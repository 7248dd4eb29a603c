// Default limits for operators that compute in f32, or f64, and round once, to their output's dtype.
#pragma once

#include "opgate/operator.hpp"

namespace opgate::kernels::rows {

/// How many times its typical size an honest error may be, in the worst of millions of elements.
inline constexpr double worst_over_typical = 6;

/// The typical relative error of a plain loop over `count` terms of one sign, with a few roundings in each.
/// Random roundings add up as the square root. Terms that are too small to move the total are all lost in the
/// same direction, so `lost_share` of a roundoff is added for every term.
inline double loop_error(Dtype dtype, std::int64_t count, double lost_share = 0) {
  const auto terms = static_cast<double>(count);
  const double roundoff = unit_roundoff(dtype == Dtype::f64 ? Dtype::f64 : Dtype::f32);
  return roundoff * (4 + 0.25 * std::sqrt(terms) + lost_share * terms);
}

/// The distance between the values nearest to zero, where rounding stops being relative.
OPGATE_HD constexpr double subnormal_step(Dtype dtype) {
  // Kernels may flush the subnormals of f32's range.
  return dtype == Dtype::f16 ? 0x1p-24 : 0x1p-126;
}

/// The part of an element's bound that allows for its dtype.
OPGATE_HD inline double rounding_bound(Dtype dtype, double size) {
  return 8 * unit_roundoff(dtype) * size + subnormal_step(dtype);
}

/// Sets the limits of an output whose relative L2 error, before its last rounding, is `typical` in a plain
/// loop.
inline TensorSpec& limit_error(TensorSpec& out, Dtype dtype, double typical) {
  // One rounding costs 0.43 roundoffs on average. The cap keeps an output of zeros, whose error is 1, out.
  const double rounding = 0.43 * unit_roundoff(dtype);
  const double limit = std::min(4 * unit_roundoff(dtype) + worst_over_typical * typical, 0.5);
  return out.bounded().rel_l2_limit(limit).drift_floor(std::min(1.5 * std::hypot(rounding, typical), limit));
}

}  // namespace opgate::kernels::rows
