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

  Contention run() {
    const int size = block_size_for(longest_call_ns_);
    if (sampling_.samples) {
      for (std::int64_t left = *sampling_.samples; left > 0; left -= 5)
        take_round(static_cast<int>(std::min<std::int64_t>(left, 5)));
    } else {
      sample_until_enough(size);
    }
    for (Seat* seat : visit_.seats()) {
      if (sampling_.check_rare_faults) check_rare_faults(*seat);
    }
    check_surroundings(size);
    for (Seat* seat : visit_.seats()) seat->runner->summarise();
    return {calls_ > 0 ? static_cast<double>(delayed_) / static_cast<double>(calls_) : 0, threads_};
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
    visit_.crew().give_cpu_to(seat.index);
    std::vector<double> call_ns;
    int idle = 0;
    for (int attempt = 0; attempt < tries && block.time_ns.empty() && idle == 0; ++attempt) {
      for (int left = size; left > 0; left -= one_at_a_time_ ? 1 : size) {
        const std::optional<protocol::Samples> samples = time_calls(seat, one_at_a_time_ ? 1 : size);
        if (!samples) return;
        block.time_ns.insert(block.time_ns.end(), samples->time_ns.begin(), samples->time_ns.end());
        call_ns.insert(call_ns.end(), samples->call_ns.begin(), samples->call_ns.end());
        idle += samples->idle;
      }
    }
    Runner& runner = *seat.runner;
    runner.summarise();
    if (!call_ns.empty()) block.call_ns = std::round(stats::median_of(call_ns));
    if (!block.time_ns.empty() && idle == 0) {
      runner.result.runs.back().blocks.push_back(std::move(block));
    } else if (!judge::has_wrong_output(runner.result)) {
      runner.end(CaseStatus::crashed,
                 idle > 0
                     ? "a call gave the GPU no work, so there is nothing to time"
                     : "CUPTI's records of the calls are lost. Is another profiler running in the provider?");
    }
  }

  std::optional<protocol::Samples> time_calls(Seat& seat, int count) {
    std::optional<protocol::Samples> samples = repeat_calls(seat, {count, seat.digest, blocks_});
    if (!samples) return std::nullopt;
    for (const auto& [kernel, ns] : samples->kernel_ns) seat.runner->kernel_ns[kernel] += ns;
    calls_ += count;
    delayed_ += samples->delayed;
    ThreadUse& use = thread_use_[&seat];
    if (!use.helpers_at_start_ns) use.helpers_at_start_ns = samples->helper_threads_ns;
    for (const double ns : samples->time_ns) use.timed_ns += ns;
    constexpr double least_helper_share = 0.1;
    if (samples->helper_threads_ns - *use.helpers_at_start_ns > least_helper_share * use.timed_ns + 1e5)
      threads_ = std::max({threads_, samples->threads, 2});
    return samples;
  }

  /// A fault of one call in fifty would otherwise slip past a case whose speed is decided at once. Longer
  /// calls get as many as fit into the same time.
  void check_rare_faults(Seat& seat) {
    constexpr double most_calls = 100;
    constexpr double for_calls_ns = most_calls * 250e3;
    double quickest_ns = seat.call_ns;
    for (const Block& block : seat.runner->result.runs.back().blocks)
      quickest_ns = std::min(quickest_ns, std::ranges::min(block.time_ns));
    const auto wanted = static_cast<std::int64_t>(std::min(most_calls, for_calls_ns / quickest_ns));
    while (seat.calls < wanted) {
      const auto count =
          static_cast<int>(std::min<std::int64_t>(wanted - seat.calls, one_at_a_time_ ? 1 : 10));
      if (!repeat_calls(seat, {count, seat.digest})) return;
    }
  }

  /// Each call whose outputs are not the checked bits is held to the limits. Nothing where the seat has
  /// ended.
  std::optional<protocol::Samples> repeat_calls(Seat& seat, const protocol::RepeatCalls& request) {
    std::optional<protocol::Samples> samples = ask(seat, request);
    if (!samples) return std::nullopt;
    Runner& runner = *seat.runner;
    if (!samples->reported_kernel.empty()) runner.result.reported_kernel = samples->reported_kernel;
    for (auto latest = samples->deviations.rbegin(); latest != samples->deviations.rend(); ++latest) {
      const auto recall = [&](WorkerProcess& side) {
        side.ask(protocol::RecallOutputs{latest->call}, housekeeping);
      };
      if (!visit_.attempt(seat, recall)) return std::nullopt;
      const protocol::Inspection inspection = visit_.inspect(seat, {latest->poison});
      if (!inspection.faults.empty() && inspection.faults.front().kind != FindingKind::non_finite) {
        blame(seat, request.count, inspection.faults);  // the outputs may be those of damaged inputs
        break;
      }
      for (const Fault& fault : inspection.faults) runner.add_fault(fault);
      runner.errors.add_repeat(inspection.outputs, latest->call);
      if (!runner.result.nondeterministic && runner.spec.rules.checks.determinism &&
          inspection.faults.empty() && runner.result.faults.empty()) {
        runner.add_fault(
            {FindingKind::nondeterministic,
             "Calls on the same inputs gave different bits. Look for a race, for stale state or for a read "
             "of "
             "uninitialised memory; if atomics are meant, declare the implementation nondeterministic."});
      }
    }
    return runner.running() ? samples : std::nullopt;
  }

  std::optional<protocol::Samples> ask(Seat& seat, const protocol::RepeatCalls& request) {
    protocol::Samples samples;
    const auto call = [&](WorkerProcess& side) {
      samples = side.ask(request, Visit::patience(seat, request.count));
    };
    if (!visit_.attempt(seat, call)) return std::nullopt;
    seat.runner->checked_calls += samples.calls - std::exchange(seat.calls, samples.calls);
    for (const Fault& fault : samples.faults) seat.runner->add_fault(fault);
    return samples;
  }

  /// The calls may have changed their inputs, or written outside their tensors.
  void check_surroundings(int size) {
    for (Seat* seat : visit_.seats()) {
      if (visit_.crew().shares_buffers() && seat != visit_.seats().back()) continue;
      const std::vector<Fault> faults = visit_.inspect(*seat, {}).faults;
      if (!faults.empty()) blame(*seat, size, faults);
    }
  }

  /// Sides that share buffers each run alone to see whose the faults are. What the base does not repeat is
  /// the head's.
  void blame(Seat& found_after, int count, const std::vector<Fault>& faults) {
    const std::vector<Seat*> seats = visit_.seats();
    const bool is_shared = seats.size() > 1 && visit_.crew().shares_buffers();
    for (Seat* seat : is_shared ? seats : std::vector<Seat*>()) {
      if (!ask(*seat, {count, seat->digest})) continue;
      for (const Fault& fault : visit_.inspect(*seat, {}).faults) seat->runner->add_fault(fault);
    }
    for (const Fault& fault : faults) {
      const auto is_same = [&](const Fault& of_base) { return of_base.kind == fault.kind; };
      if (!is_shared) {
        found_after.runner->add_fault(fault);
      } else if (fault.kind != FindingKind::non_finite &&
                 std::ranges::none_of(seats.front()->runner->result.faults, is_same)) {
        seats.back()->runner->add_fault(fault);
      }
    }
  }

  Visit& visit_;
  const Sampling& sampling_;
  std::mt19937 random_{std::random_device()()};
  double longest_call_ns_ = 0;
  bool one_at_a_time_ = false;
  std::int64_t blocks_ = 0;
  std::int64_t calls_ = 0;
  std::int64_t delayed_ = 0;
  int threads_ = 1;
  struct ThreadUse {
    std::optional<double> helpers_at_start_ns;
    double timed_ns = 0;
  };
  std::map<const Seat*, ThreadUse> thread_use_;
};

}  // namespace

Contention take_samples(Visit& visit, const Sampling& sampling) {
  return Sampler(visit, sampling).run();
}

}  // namespace opgate::measure
