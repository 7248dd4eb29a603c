// Every operator in plain loops, in the many forms that an honest author might give it.
#pragma once

#include "random/settings.h"

namespace faults {

struct Rewrite {
  explicit Rewrite(const Settings& settings);

  enum class Order { forwards, backwards, pairwise, arrival };
  Order order;         ///< of the terms of a sum. In `arrival` it differs from call to call
  std::int64_t lanes;  ///< partial sums that take turns, unless the order is pairwise
  bool wide;           ///< computes in f64, whatever the dtype
  bool reciprocal;     ///< multiplies by 1 / x in place of dividing
  bool base_2;         ///< takes exp as a power of two
  std::int64_t calls = 0;
};

/// The output's elements in row-major order, not yet rounded to its dtype.
std::vector<double> compute(std::string_view op, const opgate::Call& call, const Rewrite& rewrite);

}  // namespace faults
