// An operator as a user would define it, with the default limits. No built-in one has padded rows, works in
// place or takes integers.
#pragma once

#include <opgate/opgate.hpp>

namespace faults {

/// running_sum(x, out), or running_sum(x) in place: each element becomes the sum of its row up to it.
/// `padding` elements lie between the rows of the output, of which at most `compared_rows` are compared.
opgate::Operator running_sum();

inline opgate::Tensor running_sum_output(const opgate::Call& call) {
  return call.tensor(call.problem().boolean("in_place") ? "x" : "out");
}

}  // namespace faults
