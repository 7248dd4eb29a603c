#include "worker/launcher.h"

#include "protocol/codec.h"
#include "support/error.h"
#include "support/lists.h"
#include "worker/profiler.h"

namespace opgate::worker {

std::vector<std::string> Launcher::candidates(const Memory& arena, const protocol::ListCandidates& request) {
  const auto& [info, found] = registry_.find_implementation(request.staging.problem.op, request.impl);
  if (found.candidates == nullptr) return {};
  const Stage stage(registry_, backend_, arena, request.staging);
  registry_.inbox().candidates.clear();
  registry_.require(found.candidates(found.self, registry_.host(),
                                     &stage.arguments(for_implementation(stage.problem(), info))->get()),
                    "listing candidates");
  return registry_.inbox().candidates;
}

void Launcher::set_up(const Memory& arena, const protocol::SetUp& request) {
  tear_down();
  request_ = request;
  stopwatch_.begin_case();
  const auto& [info, found] = registry_.find_implementation(request.staging.problem.op, request.impl);
  stage_ = std::make_unique<Stage>(registry_, backend_, arena, request.staging);
  arguments_ = stage_->arguments(for_implementation(stage_->problem(), info));
  opgate_call& call = arguments_->get();
  call.config = request_.config.c_str();
  call.hint = request_.hint.c_str();
  call.workspace_bytes = static_cast<std::size_t>(request.workspace_bytes);
  registry_.inbox().reports.clear();
  calls_ = 0;
  poison_ = request.poison;
  call.poison = poison_byte(poison_);
  stage_->reset(poison_);
  backend_.synchronise();
  if (!is_gpu(backend_.kind())) shuffled_heap_.emplace();
  const std::optional<PoisonedHeap> heap = poison_heap();
  if (found.setup != nullptr)
    registry_.require(found.setup(found.self, registry_.host(), &call, &state_), "set-up");
  implementation_ = &found;
}

void Launcher::step(Step function, std::string_view name) {
  registry_.require(function(implementation_->self, registry_.host(), &arguments_->get(), state_), name);
}

void Launcher::run() {
  if (captured_) return captured_->replay();
  step(implementation_->run, "the call");
}

std::optional<PoisonedHeap> Launcher::poison_heap() const {
  if (is_gpu(backend_.kind())) return std::nullopt;
  return std::optional<PoisonedHeap>(std::in_place, poison_byte(poison_));
}

void Launcher::before_call(protocol::Poison poison, bool timed) {
  if (implementation_ == nullptr) fail("nothing is set up");
  ++calls_;
  poison_ = poison;
  arguments_->get().poison = poison_byte(poison);
  arguments_->get().timed = timed ? 1 : 0;
  stage_->reset(poison);
  if (implementation_->before == nullptr || captured_) return;
  backend_.synchronise();  // the hook may work on the host, or on a stream that does not wait for ours
  step(implementation_->before, "the hook before the call");
  backend_.synchronise();
}

bool Launcher::is_overwritten_by_other_side(const StagedTensor& tensor) const {
  return tensor.spare != nullptr && !tensor.planned->has(OPGATE_OUTPUT) &&
         std::ranges::count(request_.overwritten, tensor.planned->name) == 0;
}

std::uint64_t Launcher::after_call(std::vector<Fault>& faults) {
  if (implementation_->after != nullptr) {
    backend_.synchronise();
    step(implementation_->after, "the hook after the call");
    backend_.synchronise();
  }
  enum Word { digest, past_workspace, first_tensor };
  enum TensorWord { gap_bytes, digest_now, digest_before, words_a_tensor };
  const auto word = [](std::size_t tensor, TensorWord which) {
    return first_tensor + tensor * words_a_tensor + which;
  };
  const std::vector<StagedTensor>& tensors = stage_->tensors();
  words_.clear(word(tensors.size(), gap_bytes));
  // The rest of the workspace is there because the other side asks for more.
  const Span all = stage_->workspace();
  const Span rest{all.data + request_.workspace_bytes, all.bytes - request_.workspace_bytes};
  if (rest.bytes > 0) backend_.loops().count_other(rest, poison_byte(poison_), words_.at(past_workspace));
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (const std::optional<View>& gaps = tensors[i].gaps; gaps && tensors[i].is_written()) {
      // A graph of many calls restores a tensor before each, and the gaps of the spare copy hold zeros.
      const bool is_restored = captured_ && captured_->holds_many() && tensors[i].spare != nullptr;
      backend_.loops().sweep_gaps(*gaps, is_restored ? 0 : tensors[i].poison_byte(poison_), 0,
                                  words_.at(word(i, gap_bytes)));
    }
    if (!is_overwritten_by_other_side(tensors[i])) continue;
    backend_.loops().digest(tensors[i].whole, words_.at(word(i, digest_now)));
    backend_.loops().digest({tensors[i].spare, tensors[i].whole.bytes}, words_.at(word(i, digest_before)));
  }
  stage_->digest_outputs(words_.at(digest));
  const std::vector<std::uint64_t> words = words_.read();
  add_overrun(faults, words[past_workspace], "past the end of the workspace");
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (words[word(i, digest_now)] != words[word(i, digest_before)])
      faults.push_back(input_changed(tensors[i]));
    if (words[word(i, gap_bytes)] == 0) continue;
    add_overrun(faults, words[word(i, gap_bytes)],
                fmt::format("into the gaps between the elements of '{}'", tensors[i].planned->name));
  }
  return words[digest];
}

void Launcher::first_call() {
  before_call(protocol::Poison::nan, false);
  backend_.synchronise();
  const std::optional<PoisonedHeap> heap = poison_heap();
  run();
}

protocol::Called Launcher::finish_call() {
  if (implementation_ == nullptr) fail("nothing is set up");
  protocol::Called called;
  backend_.synchronise();
  after_call(called.faults);
  called.reports = registry_.inbox().reports;
  return called;
}

std::optional<std::int64_t> Launcher::run_for_memory() {
  if (implementation_->run_for_memory == nullptr) return stopwatch_.peak_memory([&] { run(); });
  if (captured_) {
    run();
    return captured_->pool_bytes();
  }
  std::int64_t bytes = 0;
  registry_.require(implementation_->run_for_memory(implementation_->self, registry_.host(),
                                                    &arguments_->get(), state_, &bytes),
                    "the call");
  return bytes;
}

void Launcher::start_replaying(std::vector<Fault>& faults) {
  if (stage_ && stage_->problem().timing == Timing::graph && !captured_) {
    before_call(protocol::Poison::nan, false);
    backend_.synchronise();
    run();  // libraries finish their lazy set-up, which a capture would not allow
    backend_.synchronise();
    after_call(faults);
    captured_ = std::make_unique<CapturedCalls>(registry_, backend_, *stage_, *implementation_,
                                                arguments_->get(), state_);
    captured_->capture_one();
  } else if (captured_ && captured_->holds_many()) {
    captured_->capture_one();
  }
}

protocol::Called Launcher::call_once(const protocol::CallOnce& request) {
  std::vector<Fault> faults;
  start_replaying(faults);
  before_call(request.poison, false);
  backend_.synchronise();
  std::optional<std::int64_t> peak_memory;
  const double start = host_ns();
  if (request.watch_memory) {
    peak_memory = run_for_memory();  // with a clean heap, since poison touches pages that the call may not
  } else {
    const std::optional<PoisonedHeap> heap = poison_heap();
    run();
  }
  backend_.synchronise();
  const double wall_ns = host_ns() - start;
  protocol::Called called = finish_call();
  called.wall_ns = wall_ns;
  called.peak_memory = peak_memory;
  append(called.faults, faults);
  if (request.watch_memory) called.libraries = registry_.libraries();
  if (request.watch_memory) called.imports_digest = registry_.imports_digest();
  return called;
}

void Launcher::keep_outputs() {
  for (const StagedTensor& tensor : stage_->tensors()) {
    if (tensor.planned->has(OPGATE_OUTPUT)) kept_outputs_[calls_].push_back(stage_->copy_of(tensor));
  }
}

void Launcher::recall_outputs(std::int64_t call) {
  const auto kept = kept_outputs_.extract(call);
  if (kept.empty()) return;
  auto copy = kept.mapped().begin();
  for (const StagedTensor& tensor : stage_->tensors()) {
    if (tensor.planned->has(OPGATE_OUTPUT)) backend_.loops().copy(tensor.whole, (copy++)->data.get());
  }
  backend_.synchronise();
}

protocol::Samples Launcher::call_and_check(const protocol::RepeatCalls& request,
                                           const std::function<void()>& take_sample) {
  const bool timed = request.block.has_value();
  if (timed) stopwatch_.begin_block(*request.block);
  // Beside a neighbour each wait costs its whole turn on the card, so the wait for the flush serves for the
  // reset too, unless that takes long enough to be mistaken for a neighbour.
  const CacheState cache = stage_->cache_state();
  const bool slow_to_reset = !cache.cold || stage_->written_bytes() > backend_.flush_bytes() / 2;
  const bool is_warm = !is_gpu(backend_.kind()) || stage_->problem().timing == Timing::warm;
  const int warm_up_calls = timed && is_warm ? 1 : 0;
  std::vector<protocol::Deviation> deviations;
  std::vector<Fault> faults;
  kept_outputs_.clear();
  for (int i = -warm_up_calls; i < request.count; ++i) {
    // A replay runs none of the host's code, whose state may make a later capture wrong.
    if (captured_ && !timed) captured_->capture_one();
    before_call(protocol::poison_in_turn(calls_), timed);
    if (slow_to_reset || !timed) backend_.synchronise();
    if (!timed) {
      const std::optional<PoisonedHeap> heap = poison_heap();
      run();
      backend_.synchronise();
    } else if (i < 0) {
      run();
      backend_.synchronise();
    } else {
      stopwatch_.time(cache, take_sample);
    }
    if (after_call(faults) == request.digest) continue;
    deviations.push_back({calls_, poison_});
    if (i + 1 < request.count) keep_outputs();
  }
  protocol::Samples samples = timed ? stopwatch_.end_block() : protocol::Samples();
  if (stage_->has_empty_tensor()) {
    constexpr double least_ns = 1;  // times are compared as ratios
    for (; samples.idle > 0; --samples.idle) samples.time_ns.push_back(least_ns);
  }
  samples.calls = calls_;
  samples.deviations = std::move(deviations);
  samples.faults = std::move(faults);
  const auto& reports = registry_.inbox().reports;
  if (const auto kernel = reports.find("kernel"); kernel != reports.end())
    samples.reported_kernel = kernel->second;
  return samples;
}

protocol::Samples Launcher::time_replays(const protocol::RepeatCalls& request) {
  if (!captured_->holds_many()) {
    arguments_->get().timed = 1;
    // The launches are those of a few traced replays of one call.
    constexpr int traced_calls = 5;
    stopwatch_.begin_block(request.block.value_or(0));
    for (int i = 0; i < traced_calls && graph_launches_.empty(); ++i) {
      stage_->reset(poison_);
      stopwatch_.time({}, [&] { run(); });
    }
    add_launches(graph_launches_, per_call(stopwatch_.end_block().launches, traced_calls));
    stopwatch_.stop_tracing();
    captured_->capture_many();
  }
  std::vector<double> times;
  protocol::Samples samples = call_and_check(request, [&] { times.push_back(captured_->time_call_ns()); });
  samples.time_ns = std::move(times);
  samples.call_ns.clear();
  for (int i = 0; i < request.count; ++i) add_launches(samples.launches, graph_launches_);
  return samples;
}

protocol::Samples Launcher::repeat_calls(const protocol::RepeatCalls& request) {
  if (implementation_ == nullptr) fail("nothing is set up");
  if (captured_ && request.block) return time_replays(request);
  return call_and_check(request, [&] { run(); });
}

protocol::Profiled Launcher::profile(const protocol::ProfileCalls& request) {
  if (implementation_ == nullptr) return profile_calls(backend_.kind(), {}, {[] {}, [] {}});
  const ProfiledCall steps{[&] { before_call(protocol::Poison::nan, true); }, [&] { run(); }};
  if (!request.in_python || is_gpu(backend_.kind()))
    return profile_calls(backend_.kind(), stage_->cache_state().cold ? stage_->flush() : Span(), steps);
  registry_.load_script(OPGATE_START_SAMPLING);
  constexpr double sampling_ns = 2e8;
  for (const double start = host_ns(); host_ns() < start + sampling_ns;) {
    steps.before();
    steps.call();
  }
  registry_.load_script(OPGATE_STOP_SAMPLING);
  return protocol::decode<protocol::Profiled>(registry_.inbox().reports[OPGATE_STOP_SAMPLING]);
}

void Launcher::tear_down() {
  const opgate_implementation* ending = std::exchange(implementation_, nullptr);
  void* state = std::exchange(state_, nullptr);
  kept_outputs_.clear();
  captured_.reset();
  graph_launches_.clear();
  const int status = ending != nullptr && ending->teardown != nullptr
                         ? ending->teardown(ending->self, registry_.host(), state)
                         : OPGATE_OK;
  arguments_.reset();
  stage_.reset();
  registry_.require(status, "tear-down");
}

}  // namespace opgate::worker
