// All that differs between the CPU and a GPU.
#pragma once

#include <functional>
#include <memory>

#include "protocol/messages.h"
#include "worker/loops.h"

namespace opgate::worker {

/// Memory of a device, released with the last copy of this.
struct Memory {
  std::shared_ptr<char> data;
  std::int64_t bytes = 0;
  std::string token;  ///< lets another process map it; empty where none can
};

/// What a GPU reads before a sample: a buffer that empties the cache, or the tensors that are to be in it.
struct CacheState {
  std::vector<Span> to_read;
  bool cold = false;
};

/// CUDA graphs of the backend's stream. A capture replaces the graph of its number.
class Graphs {
 public:
  virtual ~Graphs() = default;
  virtual void begin_capture() = 0;
  virtual void end_capture(int graph) = 0;
  /// Ends a capture that has failed, whoever began it.
  virtual void abandon_capture() = 0;
  /// How many launches, copies and memsets the present capture holds.
  virtual std::size_t captured_nodes() = 0;
  virtual void replay(int graph) = 0;
  /// Like Loops::copy, on the stream.
  virtual void copy(Span to, const char* from) = 0;
  /// The time on the stream from the end of the work before `queue` to the end of the work that it queues.
  virtual double time_ns(const std::function<void()>& queue) = 0;
};

/// Takes the samples of one block.
class Stopwatch {
 public:
  virtual ~Stopwatch() = default;
  [[nodiscard]] virtual Timer timer() const = 0;
  /// The untimed calls from here to the first block show which code each launch runs.
  virtual void begin_case() {}
  /// `block` is the same on both sides of a pair.
  virtual void begin_block(std::int64_t block) = 0;
  /// Readies the cache, calls once, and waits for the device.
  virtual void time(const CacheState& cache, const std::function<void()>& call) = 0;
  /// No more is traced in this case, since tracing widens the gaps between a graph's kernels.
  virtual void stop_tracing() {}
  /// The times, and what disturbed them.
  virtual protocol::Samples end_block() = 0;
  /// Calls once, and gives the most bytes that the call held at one time; nothing where that cannot be seen.
  virtual std::optional<std::int64_t> peak_memory(const std::function<void()>& call) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;
  [[nodiscard]] virtual DeviceKind kind() const = 0;
  /// The device, and the versions of its driver.
  [[nodiscard]] virtual Environment environment() const = 0;
  [[nodiscard]] virtual protocol::Conditions survey() = 0;
  [[nodiscard]] virtual const Loops& loops() const = 0;
  [[nodiscard]] virtual void* stream() const = 0;
  /// How much must be read to empty the cache.
  [[nodiscard]] virtual std::int64_t flush_bytes() const = 0;

  virtual Memory allocate(std::int64_t bytes, bool share) = 0;
  virtual Memory map(const protocol::ArenaHandle& handle) = 0;
  /// Between the host's memory and the device's, in either direction, after all queued work.
  virtual void transfer(void* to, const void* from, std::int64_t bytes) = 0;
  /// Waits for all streams, and throws where a kernel has faulted.
  virtual void synchronise() = 0;

  /// Where the timer is not the best one, `note` says why.
  virtual std::unique_ptr<Stopwatch> make_stopwatch(bool allow_cupti, std::string& note) = 0;
  /// Null on a device that has none.
  virtual std::unique_ptr<Graphs> make_graphs() { return nullptr; }
};

std::unique_ptr<Backend> open_backend(DeviceKind device);
std::unique_ptr<Backend> open_cpu();
/// Device 0: opgate chooses the card through CUDA_VISIBLE_DEVICES. Only in a build with CUDA.
std::unique_ptr<Backend> open_cuda();

std::unique_ptr<Stopwatch> make_host_stopwatch();
/// Nanoseconds on a steady clock.
double host_ns();

}  // namespace opgate::worker
