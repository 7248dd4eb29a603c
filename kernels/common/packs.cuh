// Reading and writing 16 bytes at a time.
#pragma once

#include "common/cuda_support.h"

namespace opgate::kernels {

inline constexpr int pack_bytes = 16;

template <class T, int count = pack_bytes / sizeof(T)>
struct alignas(count * sizeof(T)) Pack {
  static constexpr int size = count;
  T values[count];
};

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

/// The dtypes that with_element_type knows.
inline std::vector<Dtype> element_dtypes() {
  return {Dtype::f32, Dtype::f16, Dtype::bf16};
}

/// Calls `function` with a value of the dtype's C++ type.
template <class Function>
auto with_element_type(Dtype dtype, const Function& function) {
  if (dtype == Dtype::f16) return function(__half{});
  if (dtype == Dtype::bf16) return function(__nv_bfloat16{});
  return function(float{});
}

}  // namespace opgate::kernels
