#include "worker/heap_layout.h"

#include <algorithm>
#include <random>

namespace opgate::worker {

ShuffledHeap::ShuffledHeap() {
  // glibc keeps up to seven freed blocks of each small size, and hands the latest out first.
  constexpr std::size_t size_step = 16;
  constexpr std::size_t largest_cached = 1024;
  constexpr std::size_t blocks_of_a_size = 14;
  constexpr std::size_t page = 4096;
  static std::minstd_rand random(std::random_device{}());
  std::vector<std::size_t> sizes;
  for (std::size_t size = size_step; size <= largest_cached; size += size_step)
    sizes.insert(sizes.end(), blocks_of_a_size, size);
  std::ranges::shuffle(sizes, random);
  held_.reserve(2 * sizes.size());
  // The first round takes up the blocks that were free. Those of the second lie in a random order, and are
  // freed.
  for (int round = 0; round < 2; ++round) {
    for (const std::size_t size : sizes) held_.push_back(std::make_unique_for_overwrite<char[]>(size));
  }
  held_.resize(held_.size() - sizes.size() / 2);
  held_.push_back(
      std::make_unique_for_overwrite<char[]>(page + random() % page));  // shifts the larger blocks
}

Memory shift_gpu_memory(Backend& backend) {
  constexpr std::int64_t page = 2 << 20;
  constexpr unsigned most_pages = 64;
  return backend.allocate(page * (1 + std::random_device()() % most_pages), false);
}

}  // namespace opgate::worker
