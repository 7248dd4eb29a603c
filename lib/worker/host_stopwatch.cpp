// Timing on a CPU, by the host's steady clock.
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include <chrono>
#include <fstream>

#include "support/error.h"
#include "support/text.h"
#include "worker/backend.h"

namespace opgate::worker {
namespace {

long preemptions() {
  rusage usage{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0) fail_errno("cannot count context switches");
  return usage.ru_nivcsw;
}

double cpu_ns(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) fail_errno("cannot read the CPU time");
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

/// Cores differ in speed from moment to moment, so both sides run a block on the same one. The thread is
/// moved and then let go, so that threads which it starts are not confined. Where that is refused it stays.
void move_to_core(std::int64_t turn) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  std::int64_t skip = turn % CPU_COUNT(&allowed);
  std::size_t core = 0;
  while (!CPU_ISSET(core, &allowed) || skip-- > 0) ++core;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  if (sched_setaffinity(0, sizeof one, &one) == 0 && sched_setaffinity(0, sizeof allowed, &allowed) != 0) {
    fail_errno("cannot release the thread from its core");
  }
}

std::optional<std::int64_t> process_status(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (std::int64_t value = 0; word == key && status >> value) return value;
  }
  return std::nullopt;
}

/// Each process starts with its stack at a random multiple of 16 bytes, which moved unchanged kernels by 30%.
[[gnu::noinline]] double time_from_page_start(const std::function<void()>& call) {
  alignas(4096) volatile double start = 0;
  start = host_ns();
  call();
  return host_ns() - start;
}

class HostStopwatch final : public Stopwatch {
 public:
  [[nodiscard]] Timer timer() const override { return Timer::host; }

  void begin_block(std::int64_t block) override {
    constexpr std::int64_t blocks_on_a_core = 2;
    move_to_core(block / blocks_on_a_core);
    samples_ = {};
    interrupted_ns_.clear();
  }

  void time(const CacheState& /*cache*/, const std::function<void()>& call) override {
    const long preemptions_before = preemptions();
    const double cpu_before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    const double elapsed = std::max(time_from_page_start(call), 1.0);
    const bool kept_waiting =
        cpu_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before < 0.98 * elapsed && preemptions() != preemptions_before;
    (kept_waiting ? interrupted_ns_ : samples_.time_ns).push_back(elapsed);
  }

  /// A call that lost its core to another program is void, unless the whole block did.
  protocol::Samples end_block() override {
    if (samples_.time_ns.empty()) {
      samples_.time_ns = interrupted_ns_;
      samples_.delayed = static_cast<int>(interrupted_ns_.size());
    }
    const double own_ns = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    samples_.helper_threads_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
    samples_.threads = static_cast<int>(process_status("Threads:").value_or(1));
    return samples_;
  }

  /// The growth of the resident set, after free memory has gone back to the system.
  std::optional<std::int64_t> peak_memory(const std::function<void()>& call) override {
    malloc_trim(0);
    const bool reset = (std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good();
    const std::optional<std::int64_t> before = process_status("VmHWM:");
    call();
    const std::optional<std::int64_t> after = process_status("VmHWM:");
    if (!reset || !before || !after) return std::nullopt;
    return std::max<std::int64_t>(*after - *before, 0) * 1024;
  }

 private:
  protocol::Samples samples_;
  std::vector<double> interrupted_ns_;
};

}  // namespace

double host_ns() {
  static const auto origin = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - origin).count();
}

std::unique_ptr<Stopwatch> make_host_stopwatch() {
  return std::make_unique<HostStopwatch>();
}

}  // namespace opgate::worker
