// Passes over a device's memory. Each device has one set; on a GPU they are queued, and not waited for.
#pragma once

#include "worker/elements.h"

namespace opgate::worker {

struct Span {
  char* data = nullptr;
  std::int64_t bytes = 0;
};

/// Results are added to counters and tallies in the device's own memory.
class Loops {
 public:
  virtual ~Loops() = default;
  virtual void set(Span span, unsigned char byte) const = 0;
  /// Both start and end on 16-byte boundaries, as does the span of a digest.
  virtual void copy(Span to, const char* from) const = 0;
  virtual void digest(Span span, std::uint64_t* sum) const = 0;
  virtual void count_other(Span span, unsigned char byte, std::uint64_t* count) const = 0;
  virtual void fill(const View& view, const Recipe& recipe) const = 0;
  virtual void add_mean_squares(const opgate_expected& expected, const Lines& lines) const = 0;
  virtual void compare(const Comparison& comparison, Tally* tally) const = 0;
  virtual void scan(const View& view, std::int64_t count, Tally* tally) const = 0;
  /// See sweep_gap. `changed` may be null.
  virtual void sweep_gaps(const View& axes, unsigned char old, unsigned char fresh,
                          std::uint64_t* changed) const = 0;
  /// Raises each stretch's key to the largest difference_key of its elements.
  virtual void find_differences(const View& output, const void* other, const Stretches& stretches,
                                std::uint64_t* keys) const = 0;
};

const Loops& cpu_loops();

}  // namespace opgate::worker
