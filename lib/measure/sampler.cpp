#include "measure/sampler.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "judge/own_findings.h"
#include "measure/elapsed.h"
#include "measure/trials.h"
#include "stats/robust.h"

namespace opgate::measure {
namespace {

/// Long calls vary little, and are dear.
int block_size_for(double call_ns) {
  if (call_ns > 5e7) return 1;
  return call_ns > 1e6 ? 3 : 5;
}

/// For a run with nothing to decide: about 15 ms of calls, and more blocks on a CPU, which is noisier.
std::int64_t blocks_for(double call_ns, int block_size, bool on_gpu) {
  constexpr double overhead_ns = 1e5;
  const double wanted = (on_gpu ? 1.5e7 : 4e7) / ((call_ns + overhead_ns) * block_size);
  return std::clamp<std::int64_t>(std::llround(wanted), 4, on_gpu ? 8 : 16);
}

class Sampler {
 public:
  Sampler(Visit& visit, const Sampling& sampling) : visit_(visit), sampling_(sampling) {
    for (Seat* seat : visit.seats()) {
      seat->runner->result.runs.push_back({sampling.run});
      longest_call_ns_ = std::max(longest_call_ns_, seat->call_ns);
      // Each repeat of such a call is checked before the next overwrites it. Both sides keep one rhythm.
      one_at_a_time_ |= seat->runner->result.nondeterministic || !seat->runner->spec.rules.checks.determinism;
    }
  }

  double run() {
    const int size = block_size_for(longest_call_ns_);
    if (sampling_.samples) {
      for (std::int64_t left = *sampling_.samples; left > 0; left -= 5)
        take_round(static_cast<int>(std::min<std::int64_t>(left, 5)));
    } else {
      sample_until_enough(size);
    }
    check_surroundings(size);
    return calls_ > 0 ? static_cast<double>(delayed_) / static_cast<double>(calls_) : 0;
  }

 private:
  void sample_until_enough(int size) {
    constexpr std::int64_t least_to_decide = 6;
    const Elapsed elapsed;
    const bool on_gpu = visit_.crew().side(0).opened().environment.device.kind == DeviceKind::cuda;
    std::int64_t next_look = blocks_for(longest_call_ns_, size, on_gpu);
    if (visit_.seats().size() > 1) next_look = least_to_decide;
    while (!visit_.seats().empty()) {
      take_round(size);
      if (blocks_ < next_look) continue;
      if (!sampling_.decided || blocks_ >= sampling_.most_blocks ||
          elapsed.seconds() > sampling_.most_seconds || sampling_.decided())
        return;
      next_look += std::max<std::int64_t>(2, blocks_ / 4);
    }
  }

  void take_round(int size) {
    std::vector<Seat*> order = visit_.seats();
    std::shuffle(order.begin(), order.end(), random_);
    for (Seat* seat : order) take_block(*seat, size);
    ++blocks_;
  }

  void take_block(Seat& seat, int size) {
    constexpr int tries = 3;  // a block is void where records were dropped
    Block block{blocks_};
    std::vector<double> call_ns;
    int idle = 0;
    for (int attempt = 0; attempt < tries && block.time_ns.empty() && idle == 0; ++attempt) {
      for (int left = size; left > 0; left -= one_at_a_time_ ? 1 : size) {
        const std::optional<protocol::Samples> samples = take_calls(seat, one_at_a_time_ ? 1 : size);
        if (!samples) return;
        block.time_ns.insert(block.time_ns.end(), samples->time_ns.begin(), samples->time_ns.end());
        call_ns.insert(call_ns.end(), samples->call_ns.begin(), samples->call_ns.end());
        idle += samples->idle;
      }
    }
    Runner& runner = *seat.runner;
    if (!call_ns.empty()) block.call_ns = std::round(stats::median_of(call_ns));
    if (!block.time_ns.empty() && idle == 0) {
      runner.result.runs.back().blocks.push_back(std::move(block));
    } else if (judge::own_findings(runner.result).empty()) {
      runner.end(CaseStatus::crashed,
                 idle > 0
                     ? "a call gave the GPU no work, so there is nothing to time"
                     : "CUPTI's records of the calls are lost. Is another profiler running in the provider?");
    }
  }

  std::optional<protocol::Samples> take_calls(Seat& seat, int count) {
    protocol::Samples samples;
    const auto time = [&](WorkerProcess& side) {
      samples = side.ask(protocol::TimeCalls{count, blocks_}, Visit::patience(seat, count));
    };
    if (!visit_.attempt(seat, time)) return std::nullopt;
    Runner& runner = *seat.runner;
    for (const auto& [kernel, ns] : samples.kernel_ns) runner.kernel_ns[kernel] += ns;
    if (!samples.reported_kernel.empty()) runner.result.reported_kernel = samples.reported_kernel;
    calls_ += count;
    delayed_ += samples.delayed;
    if (std::count(samples.digests.begin(), samples.digests.end(), seat.digest) == count) return samples;

    // The fault may be the other side's: one that changed the inputs that they share.
    const CaseResult before = runner.result;
    const protocol::Inspection inspection = visit_.inspect(seat);
    if (!inspection.faults.empty() && visit_.seats().size() > 1 && inputs_changed(inspection)) {
      runner.result = before;
      blame(count, inspection.faults);
      return runner.running() ? std::optional(samples) : std::nullopt;
    }
    if (!runner.result.nondeterministic && runner.spec.rules.checks.determinism &&
        runner.result.faults.empty()) {
      runner.add_fault(
          {FindingKind::nondeterministic,
           "Calls on the same inputs gave different bits. Look for a race or for stale state; if atomics "
           "are meant, declare the implementation nondeterministic."});
    } else {
      check_repeat(seat, inspection);
    }
    return samples;
  }

  static bool inputs_changed(const protocol::Inspection& inspection) {
    return inspection.faults.front().kind == FindingKind::input_changed;
  }

  /// Timed calls may have written outside their outputs.
  void check_surroundings(int size) {
    const std::vector<Seat*> seats = visit_.seats();
    if (seats.size() < 2 || !visit_.crew().shares_buffers()) {
      for (Seat* seat : seats) visit_.inspect(*seat);
      return;
    }
    std::vector<Fault>& head_faults = seats.back()->runner->result.faults;
    const std::vector<Fault> before = head_faults;
    std::vector<Fault> found = visit_.inspect(*seats.back()).faults;
    head_faults = before;
    std::erase_if(found, [](const Fault& fault) { return fault.kind == FindingKind::non_finite; });
    if (!found.empty()) blame(size, found);
  }

  /// Has each side run alone to see whose the faults are. What the base does not repeat is the head's.
  void blame(int count, const std::vector<Fault>& faults) {
    const std::vector<Seat*> seats = visit_.seats();
    for (Seat* seat : seats) {
      const auto time = [&](WorkerProcess& side) {
        side.ask(protocol::TimeCalls{count, blocks_}, Visit::patience(*seat, count));
      };
      if (visit_.attempt(*seat, time)) visit_.inspect(*seat);
    }
    if (!seats.front()->runner->result.faults.empty()) return;
    for (const Fault& fault : faults) seats.back()->runner->add_fault(fault);
  }

  Visit& visit_;
  const Sampling& sampling_;
  std::mt19937 random_{std::random_device()()};
  double longest_call_ns_ = 0;
  bool one_at_a_time_ = false;
  std::int64_t blocks_ = 0;
  std::int64_t calls_ = 0;
  std::int64_t delayed_ = 0;
};

}  // namespace

double take_samples(Visit& visit, const Sampling& sampling) {
  return Sampler(visit, sampling).run();
}

}  // namespace opgate::measure
