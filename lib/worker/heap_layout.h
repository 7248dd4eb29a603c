// Where malloc puts a block follows from all that the process allocated before, such as its checkout's path.
// So every process of one side would give a kernel's buffers the same alignment, and the other side's
// another. That moved an unchanged kernel by 14%, and fresh processes confirmed it.
#pragma once

#include <memory>
#include <vector>

#include "worker/backend.h"

namespace opgate::worker {

/// While this exists, the next blocks from malloc lie at random offsets. Their alignment then scatters from
/// process to process, which the statistics allow for, and favours neither side.
class ShuffledHeap {
 public:
  ShuffledHeap();

 private:
  std::vector<std::unique_ptr<char[]>> held_;
};

/// The same for a GPU, where every pair of processes would repeat the same allocations in the same order.
/// While the result exists, a side's own allocations lie a random number of pages further on.
Memory shift_gpu_memory(Backend& backend);

}  // namespace opgate::worker
