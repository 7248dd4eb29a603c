#pragma once

#include "worker/backend.h"

namespace opgate::worker {

/// A row of values in the device's memory, which its loops add to and the host reads in one transfer.
template <class T>
class Counters {
 public:
  explicit Counters(Backend& backend) : backend_(backend) {}

  /// Makes `count` of them, all zero.
  void clear(std::size_t count) {
    count_ = count;
    constexpr std::int64_t least_bytes = 1 << 16;
    if (bytes() > memory_.bytes) memory_ = backend_.allocate(std::max(bytes(), least_bytes), false);
    backend_.loops().set({memory_.data.get(), bytes()}, 0);
  }

  [[nodiscard]] T* at(std::size_t index) const { return reinterpret_cast<T*>(memory_.data.get()) + index; }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(count_);
    backend_.transfer(values.data(), memory_.data.get(), bytes());
    return values;
  }

 private:
  [[nodiscard]] std::int64_t bytes() const { return static_cast<std::int64_t>(count_ * sizeof(T)); }

  Backend& backend_;
  Memory memory_;
  std::size_t count_ = 0;
};

}  // namespace opgate::worker
