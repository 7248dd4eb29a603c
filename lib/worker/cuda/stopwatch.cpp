// Timing on a GPU: CUPTI's busy time or, where that is refused, events.
#include <cuda.h>

#include <algorithm>

#include "worker/cuda/cupti.h"
#include "worker/cuda/loops.h"
#include "worker/cuda/runtime.h"

namespace opgate::worker {
namespace {

/// Calls once. The allocation nodes of graphs draw on a pool of their own.
std::int64_t peak_graph_memory(const std::function<void()>& call) {
  const auto bytes_of = [](cudaGraphMemAttributeType which) {
    std::uint64_t bytes = 0;
    require_cuda(cudaDeviceGetGraphMemAttribute(0, which, &bytes), "cannot query the graphs' memory");
    return static_cast<std::int64_t>(bytes);
  };
  const bool has_pool = device_attribute(cudaDevAttrMemoryPoolsSupported) != 0;
  std::int64_t held = 0;
  if (has_pool) {
    std::uint64_t zero = 0;
    require_cuda(cudaDeviceGraphMemTrim(0), "cannot trim the graphs' memory");
    require_cuda(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &zero),
                 "cannot query the graphs' memory");
    held = bytes_of(cudaGraphMemAttrReservedMemCurrent);
  }
  call();
  wait_for_gpu();
  return has_pool ? bytes_of(cudaGraphMemAttrReservedMemHigh) - held : 0;
}

/// The flush and the host's side of a sample, which both timers share.
class GpuStopwatch : public Stopwatch {
 public:
  void begin_block(std::int64_t /*block*/) override { taken_ = {}; }

 protected:
  void ready_cache(const CacheState& cache) {
    // A flush does not evict the lines that a kernel has marked as persisting.
    if (cache.cold && can_persist_)
      require_cuda(cudaCtxResetPersistingL2Cache(), "cannot reset the L2 cache");
    std::int64_t bytes = 0;
    for (const Span span : cache.to_read) {
      launch_flush(span);
      bytes += span.bytes;
    }
    if (cache.to_read.empty()) launch_flush({});  // it marks the start of a sample
    const double start = host_ns();
    wait_for_gpu();
    taken_.delayed += host_ns() - start > longest_idle_wait_ns(bytes, bytes_per_s_) ? 1 : 0;
  }

  void time_on_host(const std::function<void()>& call) {
    const double start = host_ns();
    call();
    taken_.call_ns.push_back(host_ns() - start);
  }

  protocol::Samples taken_;
  double bytes_per_s_ = memory_bytes_per_s();
  bool can_persist_ = device_attribute(cudaDevAttrMaxPersistingL2CacheSize) > 0;
};

class CuptiStopwatch final : public GpuStopwatch {
 public:
  CuptiStopwatch() {
    start_cupti();
    launch_mark();
    wait_for_gpu();
    const Trace trace = take_trace();
    if (trace.activities.empty() || trace.activities.front().end_ns == 0)
      fail("CUPTI starts, but records nothing");
  }

  [[nodiscard]] Timer timer() const override { return Timer::cupti; }

  void begin_case() override {
    start_cupti();
    watch_launches(true);
  }

  void stop_tracing() override { stop_cupti(); }

  void begin_block(std::int64_t block) override {
    GpuStopwatch::begin_block(block);
    watch_launches(false);
  }

  void time(const CacheState& cache, const std::function<void()>& call) override {
    ready_cache(cache);
    time_on_host(call);
    wait_for_gpu();
    launch_mark();
  }

  protocol::Samples end_block() override {
    Trace trace = take_trace();
    protocol::Samples samples =
        trace.whole ? busy_times(std::move(trace.activities), taken_.call_ns.size()) : protocol::Samples();
    samples.call_ns = taken_.call_ns;
    samples.delayed = taken_.delayed;
    return samples;
  }

  std::optional<std::int64_t> peak_memory(const std::function<void()>& call) override {
    const bool traced = trace_memory(true);
    take_trace();  // switching it on reports what is allocated already
    const std::int64_t of_graphs = peak_graph_memory(call);
    Trace trace = take_trace();
    if (!traced || !trace_memory(false) || !trace.whole) return std::nullopt;
    std::sort(trace.memory_changes.begin(), trace.memory_changes.end());
    std::int64_t held = 0;
    std::int64_t peak = 0;
    for (const auto& [when, bytes] : trace.memory_changes) peak = std::max(peak, held += bytes);
    return std::max(peak, of_graphs);
  }
};

class EventStopwatch final : public GpuStopwatch {
 public:
  [[nodiscard]] Timer timer() const override { return Timer::events; }

  void time(const CacheState& cache, const std::function<void()>& call) override {
    ready_cache(cache);
    record(start_);
    time_on_host(call);
    record(returned_);
    record_after_every_stream(done_);
    wait_for_gpu();
    record(idle_);
    record_after_every_stream(still_idle_);
    wait_for_gpu();
    // An event does not wait for a non-blocking stream. Work there shows as a longer gap until every stream
    // is done than the same two events leave on an idle device.
    constexpr double jitter_ns = 3000;
    const double gap_ns = ns_between(returned_, done_);
    taken_.time_ns.push_back(std::max(ns_between(start_, returned_), 1.0) +
                             (gap_ns > ns_between(idle_, still_idle_) + jitter_ns ? gap_ns : 0));
  }

  protocol::Samples end_block() override { return taken_; }

  std::optional<std::int64_t> peak_memory(const std::function<void()>& call) override {
    call();
    return std::nullopt;
  }

 private:
  /// Drivers from CUDA 12.5 on can wait for a whole context on the device. The host's wait is slower, and
  /// hides short work.
  void record_after_every_stream(const Event& event) {
    CUcontext context = nullptr;
    if (record_context_ != nullptr && current_context_(&context) == CUDA_SUCCESS &&
        record_context_(context, all_work_.get()) == CUDA_SUCCESS) {
      require_cuda(cudaStreamWaitEvent(nullptr, all_work_.get()), "the GPU reports");
    } else {
      wait_for_gpu();
    }
    record(event);
  }

  void* driver_ = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  decltype(&cuCtxGetCurrent) current_context_ =
      reinterpret_cast<decltype(current_context_)>(dlsym(driver_, "cuCtxGetCurrent"));
  CUresult (*record_context_)(CUcontext, CUevent) =
      reinterpret_cast<decltype(record_context_)>(dlsym(driver_, "cuCtxRecordEvent"));
  Event start_ = make_event();
  Event returned_ = make_event();
  Event all_work_ = make_event();
  Event done_ = make_event();
  Event idle_ = make_event();
  Event still_idle_ = make_event();
};

}  // namespace

std::unique_ptr<Stopwatch> make_gpu_stopwatch(bool allow_cupti, std::string& note) {
  try {
    if (allow_cupti) return std::make_unique<CuptiStopwatch>();
    note = "CUPTI is switched off";
  } catch (const Error& refusal) {
    note = refusal.what();
  }
  return std::make_unique<EventStopwatch>();
}

}  // namespace opgate::worker
