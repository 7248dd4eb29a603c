// glibc's own poison (M_PERTURB) misses the blocks that it keeps ready for a thread, so malloc is wrapped.
#include <dlfcn.h>

#include <atomic>
#include <cstring>

#include "opgate/opgate.h"

extern "C" {

/// The byte that fills new blocks, or -1. lib/worker/poison.cpp finds it by its name.
OPGATE_EXPORT std::atomic<int> opgate_malloc_poison{-1};

OPGATE_EXPORT void* malloc(std::size_t size) noexcept {
  // Not a guarded static, since its guard may allocate.
  static constinit std::atomic<void* (*)(std::size_t)> next{nullptr};
  if (next.load(std::memory_order_relaxed) == nullptr)
    next = reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, "malloc"));
  void* block = next.load(std::memory_order_relaxed)(size);
  const int byte = opgate_malloc_poison.load(std::memory_order_relaxed);
  constexpr std::size_t largest_cached = 4096;
  return byte < 0 || block == nullptr || size > largest_cached ? block : std::memset(block, byte, size);
}
}
