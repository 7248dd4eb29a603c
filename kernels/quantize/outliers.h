#pragma once

#include "common/draws.h"
#include "quantize/blocks.h"

namespace opgate::kernels::quantize {

/// Uniform values reach their largest in every part of a block. Here one negative value a block is far
/// larger.
class Outliers {
 public:
  explicit Outliers(const Call& call)
      : x_(call.tensor("x")),
        format_(format_of(call.problem())),
        seed_(call.seed()),
        first_(call.problem().inputs() == "outlier_first"),
        last_(call.problem().inputs() == "outlier_last") {}

  /// Sets element `i` of x.
  OPGATE_HD void operator()(std::int64_t i) const {
    const std::int64_t row = i / x_.shape[1];
    const std::int64_t col = i % x_.shape[1];
    Draws of_block(~seed_, format_.scale_index(row, col, x_.shape[1]));
    const bool is_outlier = is_chosen(row, format_.rows, x_.shape[0], of_block) &&
                            is_chosen(col, format_.cols, x_.shape[1], of_block);
    const double unit = Draws(seed_, i).unit();
    x_.set(i, is_outlier ? -8 - 8 * unit : 2 * unit - 1);
  }

 private:
  OPGATE_HD bool is_chosen(std::int64_t place, std::int64_t block, std::int64_t length, Draws& draws) const {
    const std::int64_t start = block == 0 ? 0 : place / block * block;
    const std::int64_t count = block == 0 || length - start < block ? length - start : block;
    return place - start == (first_ ? 0 : last_ ? count - 1 : draws.below(count));
  }

  Tensor x_;
  BlockFormat format_;
  std::uint64_t seed_;
  bool first_, last_;
};

}  // namespace opgate::kernels::quantize
