// What the CPU implementations share.
#pragma once

#include "opgate/dtype.hpp"

/// Compiles a function for several instruction sets; the loader picks the best that the CPU has.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define OPGATE_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define OPGATE_VECTORISED
#endif

namespace opgate::kernels {

/// How many floats a loop converts at a time: few enough to stay in the first-level cache.
inline constexpr std::int64_t float_chunk = 2048;

void widen(const void* from, Dtype dtype, float* to, std::int64_t count);
void narrow(const float* from, void* to, Dtype dtype, std::int64_t count);

/// `count` elements from element `first` on, as floats: in place where they are f32, else in `spare`.
const float* as_floats(const void* data, Dtype dtype, std::int64_t first, std::int64_t count, float* spare);

/// Where element `i` of an array lies.
inline void* element_address(void* data, Dtype dtype, std::int64_t i) {
  return static_cast<char*>(data) + i * size_of(dtype);
}

}  // namespace opgate::kernels
