// The bytes that fill memory which a call must not rely on.
#pragma once

#include "opgate/dtype.hpp"
#include "protocol/messages.h"

namespace opgate::worker {

/// Repeated, it is NaN, or a large finite value of one sign, in every floating dtype.
unsigned char poison_byte(protocol::Poison poison);
/// All ones is -1 in an integer, which is a likely answer, so an integer output gets another byte for it.
unsigned char output_poison_byte(protocol::Poison poison, Dtype dtype);
/// It differs from the byte round the inputs, so that copying from past an input to past an output shows.
unsigned char output_guard_byte(protocol::Poison poison);

/// While one exists, what malloc hands out is filled with a byte. That takes in `new`, and NumPy's and
/// PyTorch's arrays on the host. The stack below its maker is filled too.
class PoisonedHeap {
 public:
  explicit PoisonedHeap(unsigned char byte);
  PoisonedHeap(const PoisonedHeap&) = delete;
  PoisonedHeap& operator=(const PoisonedHeap&) = delete;
  ~PoisonedHeap();
};

}  // namespace opgate::worker
