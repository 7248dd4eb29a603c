// Reading and writing 16 bytes at a time.
#pragma once

#include "common/element_type.cuh"

namespace opgate::kernels {

inline constexpr int pack_bytes = 16;
inline constexpr int octet = 8;

template <class T, int count = pack_bytes / sizeof(T)>
struct alignas(count * sizeof(T)) Pack {
  static constexpr int size = count;
  T values[count];
};

/// Zeros unless `wanted`. Given an `if`, the compiler moves the first use of each load into its branch, and
/// loads that should be in flight together wait for one another. L2 evicts a pack first after its `last_use`.
template <bool last_use = false, class T>
__device__ T load_if(bool wanted, const T* from) {
#define OPGATE_LOAD_IF(load) "{ .reg .pred wanted; setp.ne.b32 wanted, " load "; }"
  std::uint32_t words[4] = {};
  const int flag = wanted;
  if constexpr (sizeof(T) == 16 && last_use) {
    asm volatile(OPGATE_LOAD_IF("%5, 0; @wanted ld.global.cs.v4.b32 {%0, %1, %2, %3}, [%4]")
                 : "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3])
                 : "l"(from), "r"(flag));
  } else if constexpr (sizeof(T) == 16) {
    asm volatile(OPGATE_LOAD_IF("%5, 0; @wanted ld.global.v4.b32 {%0, %1, %2, %3}, [%4]")
                 : "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3])
                 : "l"(from), "r"(flag));
  } else if constexpr (sizeof(T) == 8) {
    asm volatile(OPGATE_LOAD_IF("%3, 0; @wanted ld.global.v2.b32 {%0, %1}, [%2]")
                 : "+r"(words[0]), "+r"(words[1])
                 : "l"(from), "r"(flag));
  } else if constexpr (sizeof(T) == 4) {
    asm volatile(OPGATE_LOAD_IF("%2, 0; @wanted ld.global.b32 %0, [%1]")
                 : "+r"(words[0])
                 : "l"(from), "r"(flag));
  } else {
    static_assert(sizeof(T) == 2);
    asm volatile(OPGATE_LOAD_IF("%2, 0; @wanted ld.global.u16 %0, [%1]")
                 : "+r"(words[0])
                 : "l"(from), "r"(flag));
  }
#undef OPGATE_LOAD_IF
  T value;
  memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

/// Eight neighbouring elements.
template <class T>
struct Octet {
  static constexpr int size = octet;

  /// From a 16-byte boundary. Zeros unless `wanted`.
  template <bool last_use = false>
  __device__ static Octet load(bool wanted, const T* from) {
    Octet loaded;
#pragma unroll
    for (int i = 0; i < size / Pack<T>::size; ++i)
      loaded.packs[i] = load_if<last_use>(wanted, reinterpret_cast<const Pack<T>*>(from) + i);
    return loaded;
  }
  /// Of memory that the kernel does not write.
  __device__ static Octet load(const T* from) {
    Octet loaded;
#pragma unroll
    for (int i = 0; i < size / Pack<T>::size; ++i) {
      const uint4 words = __ldg(reinterpret_cast<const uint4*>(from) + i);
      memcpy(static_cast<void*>(&loaded.packs[i]), &words, sizeof words);
    }
    return loaded;
  }
  __device__ float operator[](int i) const { return packs[i / Pack<T>::size].values[i % Pack<T>::size]; }

  /// Makes the compiler convert the elements again at their next use, and not keep them in f32 meanwhile.
  __device__ void forget_conversions() {
    std::uint32_t words[sizeof packs / 4];
    memcpy(words, packs, sizeof packs);
#pragma unroll
    for (std::uint32_t& word : words) asm volatile("" : "+r"(word));
    memcpy(static_cast<void*>(packs), words, sizeof packs);
  }

  Pack<T> packs[size / Pack<T>::size];
};

/// Starts to fetch what the end of a kernel would wait for.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// An array of any alignment, cut into loose elements, whole packs, and loose elements again.
template <class T>
struct PackedRange {
  __host__ __device__ PackedRange(const T* first, std::int64_t count) {
    const std::int64_t to_boundary = (0 - reinterpret_cast<std::uintptr_t>(first)) % pack_bytes / sizeof(T);
    head = static_cast<int>(to_boundary < count ? to_boundary : count);
    packs = (count - head) / Pack<T>::size;
    loose = static_cast<int>(count - packs * Pack<T>::size);
  }

  /// Which element the i-th loose one is.
  __device__ std::int64_t loose_element(int i) const { return i < head ? i : i + packs * Pack<T>::size; }

  std::int64_t packs;
  int head;   ///< elements before the first pack
  int loose;  ///< elements outside the packs, at both ends
};

}  // namespace opgate::kernels
