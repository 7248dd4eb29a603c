// What the definition and the implementations of quantize share.
#pragma once

#include "opgate/block_scaled.hpp"

namespace opgate::kernels::quantize {

inline BlockFormat format_of(const Problem& problem) {
  return BlockFormat::named(problem.text("format"));
}

inline BlockScaled output_of(const Call& call) {
  return {format_of(call.problem()), call.tensor("out"), call.tensor("scale")};
}

/// The largest magnitude in each block, in the order of the scales.
std::vector<double> block_maxima(const Tensor& x, const BlockFormat& format);

/// The exponent of the scale that the OCP's MX specification gives. A block's largest value may then
/// saturate.
OPGATE_HD inline int floor_exponent(double maximum, const BlockFormat& format) {
  constexpr int lowest = -127;
  const int exponent = maximum > 0 ? ilogb(maximum) - ilogb(format.largest()) : lowest;
  return exponent > lowest ? exponent : lowest;
}

}  // namespace opgate::kernels::quantize
