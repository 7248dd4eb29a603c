#include "quantize/blocks.h"

namespace opgate::kernels::quantize {

std::vector<double> block_maxima(const Tensor& x, const BlockFormat& format) {
  const std::int64_t width = x.shape[1];
  const std::vector<std::int64_t> shape = format.scale_shape(x.shape[0], width);
  std::vector<double> maxima(shape[0] * shape[1]);
  for (std::int64_t row = 0; row < x.shape[0]; ++row) {
    for (std::int64_t col = 0; col < width; ++col) {
      double& maximum = maxima[format.scale_index(row, col, width)];
      maximum = std::max(maximum, std::fabs(x.at(row * width + col)));
    }
  }
  return maxima;
}

}  // namespace opgate::kernels::quantize
