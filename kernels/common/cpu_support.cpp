#include "common/cpu_support.h"

#include <cblas.h>

#include <sstream>

#include "common/registry.h"

namespace opgate::kernels {
namespace {

/// The configuration starts "OpenBLAS 0.3.21 ...".
std::string openblas_version() {
  std::istringstream words(openblas_get_config());
  std::string name;
  std::string version;
  words >> name >> version;
  return version;
}

const Registration openblas_registration([](Registry& registry) {
  // With more threads, a time says more about the machine's other work than about the kernel.
  openblas_set_num_threads(1);
  registry.add_library("openblas", openblas_version());
});

}  // namespace

OPGATE_VECTORISED void widen(const void* from, Dtype dtype, float* to, std::int64_t count) {
  const auto* halves = static_cast<const std::uint16_t*>(from);
  if (dtype == Dtype::f16) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = f16_to_float(halves[i]);
  } else if (dtype == Dtype::bf16) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = bf16_to_float(halves[i]);
  } else if (dtype == Dtype::f32 || dtype == Dtype::tf32) {
    std::copy_n(static_cast<const float*>(from), count, to);
  } else {
    for (std::int64_t i = 0; i < count; ++i) to[i] = static_cast<float>(load(from, dtype, i));
  }
}

OPGATE_VECTORISED void narrow(const float* from, void* to, Dtype dtype, std::int64_t count) {
  auto* halves = static_cast<std::uint16_t*>(to);
  if (dtype == Dtype::f16) {
    for (std::int64_t i = 0; i < count; ++i) halves[i] = float_to_f16(from[i]);
  } else if (dtype == Dtype::bf16) {
    for (std::int64_t i = 0; i < count; ++i) halves[i] = float_to_bf16(from[i]);
  } else if (dtype == Dtype::f32 || dtype == Dtype::tf32) {
    std::copy_n(from, count, static_cast<float*>(to));
  } else {
    for (std::int64_t i = 0; i < count; ++i) store(to, dtype, i, from[i]);
  }
}

const float* as_floats(const void* data, Dtype dtype, std::int64_t first, std::int64_t count, float* spare) {
  if (dtype == Dtype::f32 || dtype == Dtype::tf32) return static_cast<const float*>(data) + first;
  widen(static_cast<const char*>(data) + first * size_of(dtype), dtype, spare, count);
  return spare;
}

}  // namespace opgate::kernels
