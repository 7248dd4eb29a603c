#include "worker/captured_calls.h"

#include <bit>
#include <cmath>

#include "worker/refusal.h"

namespace opgate::worker {

CapturedCalls::CapturedCalls(Registry& registry, Backend& backend, const Stage& stage,
                             const opgate_implementation& implementation, opgate_call& call, void* state)
    : registry_(registry),
      graphs_(backend.make_graphs()),
      stage_(stage),
      implementation_(implementation),
      call_(call),
      state_(state),
      captures_itself_(implementation.begin_capture != nullptr && implementation.end_capture != nullptr &&
                       implementation.replay != nullptr) {
  if (!graphs_) throw Refusal(protocol::Status::unsupported, "CUDA graphs need a GPU");
}

void CapturedCalls::invoke(auto callback, std::string_view name, auto... arguments) {
  registry_.require(callback(implementation_.self, registry_.host(), &call_, state_, arguments...), name);
}

void CapturedCalls::capture(GraphNumber graph) {
  call_.capturing = 1;
  try {
    captures_itself_ ? invoke(implementation_.begin_capture, "starting the capture", graph)
                     : graphs_->begin_capture();
    for (int i = 0; i < std::max(calls_, 1); ++i) {
      for (const StagedTensor& tensor : stage_.tensors()) {
        if (holds_many() && tensor.spare != nullptr) graphs_->copy(tensor.whole, tensor.spare);
      }
      if (implementation_.before != nullptr) invoke(implementation_.before, "the hook before the call");
      if (graph == preludes_graph) continue;
      const std::size_t prelude = i == 0 ? graphs_->captured_nodes() : 0;
      if (implementation_.run_for_memory != nullptr && !pool_bytes_) {
        invoke(implementation_.run_for_memory, "the call", &pool_bytes_.emplace());
      } else {
        invoke(implementation_.run, "the call");
      }
      if (i > 0) continue;
      has_prelude_ = prelude > 0;
      if (graphs_->captured_nodes() == prelude && !stage_.has_empty_tensor())
        fail("it launches nothing on the call's stream");
    }
    captures_itself_ ? invoke(implementation_.end_capture, "ending the capture", graph)
                     : graphs_->end_capture(graph);
  } catch (const Error& error) {
    graphs_->abandon_capture();
    fail(
        "it cannot be captured in a CUDA graph. A captured call launches on the call's stream, and does not "
        "wait for the GPU, read a result on the host or call cudaMalloc. The cause: {}",
        error.what());
  }
  call_.capturing = 0;
}

void CapturedCalls::capture_one() {
  calls_ = 0;
  capture(calls_graph);
}

void CapturedCalls::capture_many() {
  constexpr double wanted_ns = 1e6;
  constexpr double most_calls = 1024;
  for (calls_ = 1;;) {
    capture(calls_graph);
    const double ns = std::max(time_replay_ns(calls_graph), 1.0);
    if (ns > wanted_ns / 2 || calls_ == most_calls) break;
    // A power of two, so that both sides mostly get the same.
    calls_ = static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::min(calls_ * wanted_ns / ns, most_calls))));
  }
  if (!has_prelude_) return;
  capture(preludes_graph);
  capture(calls_graph);
}

void CapturedCalls::replay(GraphNumber graph) {
  captures_itself_ ? invoke(implementation_.replay, "the replay", graph) : graphs_->replay(graph);
}

double CapturedCalls::time_replay_ns(GraphNumber graph) {
  replay(graph);  // it warms the cache, and hides the launch of the next
  return graphs_->time_ns([&] { replay(graph); });
}

double CapturedCalls::time_call_ns() {
  const double preludes_ns = has_prelude_ ? time_replay_ns(preludes_graph) : 0;
  return std::max(std::round((time_replay_ns(calls_graph) - preludes_ns) / calls_), 1.0);
}

}  // namespace opgate::worker
