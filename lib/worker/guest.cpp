// The stopwatch and the tracer for a project's own tests and scripts, which own their buffers. _guest.py
// calls it.
#include "protocol/codec.h"
#include "protocol/script_messages.h"
#include "support/error.h"
#include "worker/backend.h"
#include "worker/entry.h"
#include "worker/profiler.h"
#ifdef OPGATE_HAS_CUDA
#include "worker/cuda/cupti.h"
#include "worker/cuda/runtime.h"
#endif

namespace opgate::worker {
namespace {

void take(opgate_step step) {
  if (step != nullptr && step() != 0) fail("the call failed");
}

class Guest {
 public:
  std::string answer(std::string_view word, std::string_view body, opgate_step before, opgate_step call) {
    if (word == "open") return protocol::encode(open(protocol::decode<protocol::OpenDevice>(body)));
    if (word == "block")
      return protocol::encode(time(protocol::decode<protocol::TimeBlock>(body), before, call));
    if (word == "profile") {
      return protocol::encode(profile_calls(DeviceKind::cuda, {flush_.data.get(), flush_.bytes},
                                            {[&] { take(before); }, [&] { take(call); }}));
    }
#ifdef OPGATE_HAS_CUDA
    if (word == "launches") {
      wait_for_gpu();
      return protocol::encode(protocol::Samples{.launches = launches_in(take_trace().activities)});
    }
    const std::map<std::string_view, void (*)()> steps = {{"watch", watch_modules},
                                                          {"trace", start_cupti},
                                                          {"stop", stop_cupti},
                                                          {"release", release_cupti},
                                                          {"wait", wait_for_gpu}};
    if (const auto step = steps.find(word); step != steps.end()) {
      step->second();
      return "{}";
    }
#endif
    fail("there is no request '{}'", word);
  }

 private:
  /// The GPU's stopwatch, afresh for each timed call, since the program may have used CUPTI in between.
  protocol::Opened open(const protocol::OpenDevice& request) {
    if (!gpu_) {
      gpu_ = open_backend(DeviceKind::cuda);
      flush_ = gpu_->allocate(gpu_->flush_bytes(), false);
    }
    protocol::Opened opened;
    on_gpu_ = gpu_->make_stopwatch(request.allow_cupti, opened.timer_note);
    on_gpu_->begin_case();
    opened.environment.timer = on_gpu_->timer();
    return opened;
  }

  protocol::Samples time(const protocol::TimeBlock& request, opgate_step before, opgate_step call) {
    Stopwatch& stopwatch = request.on_host || !on_gpu_ ? *on_host_ : *on_gpu_;
    stopwatch.begin_block(request.block);
    if (stopwatch.timer() == Timer::host) {  // a CPU is timed with a warm cache
      take(before);
      take(call);
    }
    for (int i = 0; i < request.count; ++i) {
      take(before);
      if (gpu_ && before != nullptr) gpu_->synchronise();
      stopwatch.time({{{flush_.data.get(), flush_.bytes}}, true}, [&] { take(call); });
    }
    if (gpu_) gpu_->synchronise();
    return stopwatch.end_block();
  }

  std::unique_ptr<Backend> gpu_;
  Memory flush_;
  std::unique_ptr<Stopwatch> on_gpu_;
  std::unique_ptr<Stopwatch> on_host_ = make_host_stopwatch();
};

}  // namespace
}  // namespace opgate::worker

const char* opgate_guest_ask(const char* word, const char* body, opgate_step before, opgate_step call) {
  // Never destroyed, since CUDA may be gone by then.
  static auto& guest = *new opgate::worker::Guest;
  static std::string answer;
  try {
    answer = "ok\n" + guest.answer(word, body, before, call);
  } catch (const std::exception& error) {
    answer = std::string("failed\n") + error.what();
  }
  return answer.c_str();
}
