#include "worker/side.h"

#include "support/error.h"

namespace opgate::worker {

std::vector<std::string> Side::candidates(const Memory& arena, const protocol::ListCandidates& request) {
  const opgate_implementation& found =
      registry_.find_implementation(request.staging.problem.op, request.impl).callbacks;
  if (found.candidates == nullptr) return {};
  const Stage stage(registry_, backend_, arena, request.staging);
  registry_.inbox().candidates.clear();
  registry_.require(found.candidates(found.self, registry_.host(), &stage.arguments(stage.problem())->get()),
                    "listing candidates");
  return registry_.inbox().candidates;
}

void Side::set_up(const Memory& arena, const protocol::SetUp& request) {
  tear_down();
  request_ = request;
  const opgate_implementation& found =
      registry_.find_implementation(request.staging.problem.op, request.impl).callbacks;
  stage_ = std::make_unique<Stage>(registry_, backend_, arena, request.staging);
  arguments_ = stage_->arguments(stage_->problem());
  opgate_call& call = arguments_->get();
  call.config = request_.config.c_str();
  call.hint = request_.hint.c_str();
  registry_.inbox().reports.clear();
  stage_->reset();
  backend_.synchronise();
  if (found.setup != nullptr)
    registry_.require(found.setup(found.self, registry_.host(), &call, &state_), "set-up");
  implementation_ = &found;
}

void Side::step(Step function, std::string_view name) {
  if (function == nullptr) return;
  registry_.require(function(implementation_->self, registry_.host(), &arguments_->get(), state_), name);
}

void Side::before_call() {
  if (implementation_ == nullptr) fail("nothing is set up");
  if (after_is_due_) {
    backend_.synchronise();
    after_call();
  }
  stage_->reset();
  after_is_due_ = true;
  if (implementation_->before == nullptr) return;
  backend_.synchronise();  // the hook may work on the host, or on a stream that does not wait for ours
  step(implementation_->before, "the hook before the call");
  backend_.synchronise();
}

void Side::after_call() {
  after_is_due_ = false;
  if (implementation_->after == nullptr) return;
  backend_.synchronise();
  step(implementation_->after, "the hook after the call");
  backend_.synchronise();
}

void Side::first_call() {
  before_call();
  backend_.synchronise();
  step(implementation_->run, "the call");
}

std::optional<std::int64_t> Side::run_for_memory() {
  if (implementation_->run_for_memory == nullptr) {
    return stopwatch_.peak_memory([&] { step(implementation_->run, "the call"); });
  }
  std::int64_t bytes = 0;
  registry_.require(implementation_->run_for_memory(implementation_->self, registry_.host(),
                                                    &arguments_->get(), state_, &bytes),
                    "the call");
  return bytes;
}

protocol::Called Side::call_once(bool watch_memory) {
  protocol::Called called;
  before_call();
  backend_.synchronise();
  const double start = host_ns();
  if (watch_memory) {
    called.peak_memory = run_for_memory();
  } else {
    step(implementation_->run, "the call");
  }
  backend_.synchronise();
  after_call();
  called.wall_ns = host_ns() - start;
  called.reports = registry_.inbox().reports;
  if (watch_memory) called.libraries = registry_.libraries();
  return called;
}

protocol::Samples Side::time_calls(const protocol::TimeCalls& request) {
  stopwatch_.begin_block(request.block);
  const std::function<void()> run = [&] { step(implementation_->run, "the call"); };
  if (backend_.flush_bytes() == 0) call_once(false);  // where calls are timed warm, the first must be too
  // Beside a neighbour each wait costs its whole turn on the card, so the wait for the flush serves for the
  // reset too, unless that takes long enough to be mistaken for a neighbour.
  const bool slow_to_reset = stage_->written_bytes() > 64 << 20;
  digests_.clear(static_cast<std::size_t>(request.count));
  for (int i = 0; i < request.count; ++i) {
    before_call();
    if (slow_to_reset) backend_.synchronise();
    stopwatch_.time(stage_->flush(), run);
    after_call();
    stage_->digest_outputs(digests_.at(static_cast<std::size_t>(i)));
  }
  std::vector<std::uint64_t> digests = digests_.read();
  protocol::Samples samples = stopwatch_.end_block();
  samples.digests = std::move(digests);
  const auto& reports = registry_.inbox().reports;
  if (const auto kernel = reports.find("kernel"); kernel != reports.end())
    samples.reported_kernel = kernel->second;
  return samples;
}

void Side::tear_down() {
  const opgate_implementation* ending = std::exchange(implementation_, nullptr);
  void* state = std::exchange(state_, nullptr);
  after_is_due_ = false;
  const int status = ending != nullptr && ending->teardown != nullptr
                         ? ending->teardown(ending->self, registry_.host(), state)
                         : OPGATE_OK;
  arguments_.reset();
  stage_.reset();
  registry_.require(status, "tear-down");
}

}  // namespace opgate::worker
