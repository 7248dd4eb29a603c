#pragma once

#include "opgate/call.hpp"

namespace opgate::kernels::attention {

/// A problem as kernels see it: independent heads, one after another, each of seq rows by head_size.
struct Shape {
  /// Throws where a parameter is out of range.
  explicit Shape(const Problem& problem);

  /// How many keys, from the first on, a query sees.
  [[nodiscard]] OPGATE_HD int keys_for(int query) const { return causal ? query + 1 : seq; }
  /// Where a row of a head starts, in any of the four tensors.
  [[nodiscard]] OPGATE_HD std::int64_t start(std::int64_t head, int row) const {
    return (head * seq + row) * head_size;
  }

  std::int64_t heads;  ///< of the whole batch
  int seq;
  int head_size;
  bool causal;
  double scale;
};

}  // namespace opgate::kernels::attention
