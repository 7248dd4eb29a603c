#include "worker/poison.h"

#include <dlfcn.h>
#include <malloc.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace opgate::worker {
namespace {

/// glibc keeps up to seven free blocks of each small size for a thread, and hands those out as they are.
void poison_thread_cache(unsigned char byte) {
  constexpr std::size_t smallest = 24;
  constexpr std::size_t largest = 1032;
  for (std::size_t size = smallest; size <= largest; size += 16) {
    std::array<void*, 7> blocks{};
    for (void*& block : blocks) block = std::malloc(size);
    for (void* block : blocks) {
      if (block != nullptr) std::memset(block, byte, size);
      asm volatile("" : : "r"(block) : "memory");  // or the compiler drops stores to a block that is freed
      std::free(block);
    }
  }
}

[[gnu::noinline]] void poison_stack(unsigned char byte) {
  std::array<unsigned char, 256 << 10> below;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
  std::memset(below.data(), byte, below.size());
  asm volatile("" : : "r"(below.data()) : "memory");
}

/// Python, as the other host, has no such wrapper of malloc.
void set_wrappers_poison(int byte) {
  static auto* const poison = static_cast<std::atomic<int>*>(dlsym(RTLD_DEFAULT, "opgate_malloc_poison"));
  if (poison != nullptr) *poison = byte;
}

}  // namespace

unsigned char poison_byte(protocol::Poison poison) {
  constexpr std::array<unsigned char, 4> bytes{0xFF, 0x7B, 0xFB, 0};
  return bytes.at(static_cast<std::size_t>(poison));
}

unsigned char output_poison_byte(protocol::Poison poison, Dtype dtype) {
  if (poison == protocol::Poison::zero && is_floating(dtype)) return 0xFF;  // or a right zero is "unwritten"
  return poison == protocol::Poison::nan && !is_floating(dtype) ? 0x9D : poison_byte(poison);
}

unsigned char output_guard_byte(protocol::Poison poison) {
  constexpr std::array<unsigned char, 4> bytes{0xA5, 0x7A, 0xFA, 0xA5};
  return bytes.at(static_cast<std::size_t>(poison));
}

PoisonedHeap::PoisonedHeap(unsigned char byte) {
  // New blocks get the complement of the lowest byte. The bit above it keeps the value from 0, which is off.
  mallopt(M_PERTURB, 0x100 | (byte ^ 0xFF));
  poison_thread_cache(byte);
  set_wrappers_poison(byte);
  poison_stack(byte);
}

PoisonedHeap::~PoisonedHeap() {
  set_wrappers_poison(-1);
  mallopt(M_PERTURB, 0);
}

}  // namespace opgate::worker
