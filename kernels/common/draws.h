// Random numbers for inputs that an operator makes itself. The standard library's differ between its
// versions.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "opgate/dtype.hpp"

namespace opgate::kernels {

/// SplitMix64.
class Draws {
 public:
  OPGATE_HD explicit Draws(std::uint64_t seed) : state_(seed) {}

  /// One of many independent sequences of a seed.
  OPGATE_HD Draws(std::uint64_t seed, std::uint64_t stream)
      : state_(Draws(Draws(seed).bits() ^ stream).bits()) {}

  OPGATE_HD std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15ULL;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ z >> 27) * 0x94D049BB133111EBULL;
    return z ^ z >> 31;
  }
  OPGATE_HD std::int64_t below(std::int64_t end) {
    return static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(end));
  }
  /// From 0 up to 1.
  OPGATE_HD double unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /// `count` different numbers below `end`, in any order.
  std::vector<std::int32_t> distinct(std::int64_t count, std::int64_t end) {
    std::vector<std::int32_t> all(end);
    std::iota(all.begin(), all.end(), 0);
    for (std::int64_t i = 0; i < count; ++i) std::swap(all[i], all[i + below(end - i)]);
    all.resize(count);
    return all;
  }

 private:
  std::uint64_t state_;
};

}  // namespace opgate::kernels
