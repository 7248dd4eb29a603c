#include "worker/server.h"

#include "support/environment.h"
#include "support/text.h"
#include "worker/profiler.h"
#include "worker/refusal.h"

namespace opgate::worker {
namespace {

using protocol::Done;
using protocol::Status;

template <class T>
T& ready(const std::unique_ptr<T>& part) {
  if (!part) fail("a request came before the worker was ready for it");
  return *part;
}

std::map<std::string, std::string> recorded_variables(std::vector<std::string> patterns) {
  patterns.insert(patterns.end(), {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_*", "CUBLAS_EMULATION_STRATEGY",
                                   "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT"});
  Variables variables = variables_without_secrets();
  std::erase_if(variables, [&](const auto& entry) { return !passes_filters(patterns, entry.first); });
  return variables;
}

}  // namespace

template <class... Requests>
std::string Server::dispatch(const protocol::Frame& request) {
  std::string reply;
  const auto serve_if_named = [&]<class Request>(std::type_identity<Request>) {
    if (request.word != Request::word) return false;
    reply = protocol::encode(serve(protocol::decode<Request>(request.body)));
    return true;
  };
  if (!(serve_if_named(std::type_identity<Requests>()) || ...))
    fail("there is no request '{}'", request.word);
  return reply;
}

protocol::Frame Server::answer(const protocol::Frame& request) {
  using namespace protocol;
  Status status = Status::failed;
  std::string message;
  try {
    return {std::string(name_of(Status::ok)),
            dispatch<Hello, LoadProvider, ListCatalog, OpenDevice, Describe, Allocate, protocol::Stage,
                     Prepare, Inspect, MeasureLeniency, Dump, Survey, TimeCopy, MapArena, ListCandidates,
                     SetUp, FirstCall, FinishCall, CallOnce, RepeatCalls, RecallOutputs, LoadProfiler,
                     ProfileCalls, CollectKernels, CompileKernels, TearDown>(request)};
  } catch (const Refusal& refusal) {
    status = refusal.status();
    message = refusal.what();
  } catch (const std::bad_alloc&) {
    message = "out of memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  if (status == Status::failed && device_is_lost()) status = Status::broken;
  constexpr std::size_t longest_message = 8000;  // the end of a traceback matters most
  if (message.size() > longest_message) message = "..." + message.substr(message.size() - longest_message);
  return {std::string(name_of(status)), message};
}

bool Server::device_is_lost() {
  try {
    if (backend_) backend_->synchronise();
    return false;
  } catch (const Error&) {
    return true;
  }
}

Done Server::serve(const protocol::Hello& request) {
  registry_ = std::make_unique<Registry>(request.device, load_script_);
  registry_->on_progress = [this](const std::string& counts) {
    send_({std::string(protocol::progress_word), counts});
  };
  opening_ = std::async(request.warm_device ? std::launch::async : std::launch::deferred, open_backend,
                        request.device);
  return {};
}

Done Server::serve(const protocol::LoadProvider& request) {
  ready(registry_).load(request.name, request.path);
  return {};
}

Catalog Server::serve(const protocol::ListCatalog& /*request*/) {
  return ready(registry_).catalog();
}

protocol::Opened Server::serve(const protocol::OpenDevice& request) {
  if (!opening_.valid()) fail("the device cannot be opened twice");
  backend_ = opening_.get();
  referee_ = std::make_unique<Referee>(*registry_, *backend_);
  protocol::Opened opened{backend_->environment()};
  opened.environment.variables = recorded_variables(request.variables);
  if (request.with_timer) {
    if (is_gpu(backend_->kind())) shift_ = shift_gpu_memory(*backend_);
    stopwatch_ = backend_->make_stopwatch(request.allow_cupti, opened.timer_note);
    launcher_ = std::make_unique<Launcher>(*registry_, *backend_, *stopwatch_);
    opened.environment.timer = stopwatch_->timer();
  }
  return opened;
}

protocol::Description Server::serve(const protocol::Describe& request) {
  const Problem& problem = request.staging.problem;
  const Plan plan = make_plan(ready(registry_), problem);
  protocol::Description description{plan.signature(), plan.flops, plan.bytes, plan.probes, INT64_MAX};
  for (const PlannedTensor& tensor : plan.tensors) {
    if (tensor.has(OPGATE_OUTPUT) && tensor.compared() > 0)
      description.fewest_compared = std::min(description.fewest_compared, tensor.compared());
    const bool named = std::ranges::count(request.staging.overwrites, tensor.name) > 0;
    if (!tensor.has(OPGATE_OUTPUT) && (named || tensor.has(OPGATE_OVERWRITTEN)))
      description.overwritten.push_back(tensor.name);
    description.has_own_comparison |= tensor.has(OPGATE_OWN_COMPARISON);
  }
  if (!request.impl.empty()) {
    const auto& [info, found] = registry_->find_implementation(problem.op, request.impl);
    const ProblemArguments arguments(registry_->find_operator(problem.op).info,
                                     for_implementation(problem, info));
    std::size_t bytes = 0;
    if (found.workspace != nullptr) {
      registry_->require(found.workspace(found.self, registry_->host(), arguments.get(), &bytes),
                         "sizing the workspace");
    }
    description.workspace_bytes = static_cast<std::int64_t>(std::min<std::size_t>(bytes, INT64_MAX));
  }
  description.arena_bytes = lay_out(plan, request.staging, ready(backend_).flush_bytes()).bytes;
  description.referee_bytes = reference_bytes(plan);
  for (const PlannedTensor& tensor : plan.tensors)
    description.referee_bytes += tensor.sampled() ? tensor.bytes : 0;  // the first call's, for UnsampledRows
  return description;
}

void Server::release_arena() {
  if (launcher_) launcher_->tear_down();
  ready(referee_).release();
  arena_ = {};
}

protocol::ArenaHandle Server::serve(const protocol::Allocate& request) {
  release_arena();
  arena_ = backend_->allocate(request.bytes, request.share);
  return {arena_.token, arena_.bytes};
}

Done Server::serve(const protocol::MapArena& request) {
  release_arena();
  if (!request.handle.token.empty()) arena_ = backend_->map(request.handle);
  return {};
}

Done Server::serve(const protocol::Stage& request) {
  ready(referee_).stage(arena_, request.staging);
  return {};
}

Done Server::serve(const protocol::Prepare& request) {
  ready(referee_).prepare(request.trial);
  return {};
}

protocol::Inspection Server::serve(const protocol::Inspect& request) {
  return ready(referee_).inspect(request);
}

std::map<std::string, Leniency> Server::serve(const protocol::MeasureLeniency& /*request*/) {
  return ready(referee_).leniencies();
}

Done Server::serve(const protocol::Dump& request) {
  ready(referee_).dump(request.folder);
  return {};
}

protocol::Conditions Server::serve(const protocol::Survey& /*request*/) {
  return ready(backend_).survey();
}

/// The best of a few rounds of copying from one half of the arena to the other.
double Server::serve(const protocol::TimeCopy& /*request*/) {
  constexpr int rounds = 3;
  const int copies = is_gpu(ready(backend_).kind()) ? 8 : 1;  // enough to hide a launch and a wait
  const Span half{arena_.data.get(), arena_.bytes / 2 / 16 * 16};
  double shortest_ns = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) {
    const double start = host_ns();
    for (int i = 0; i < copies; ++i) backend_->loops().copy(half, half.data + half.bytes);
    backend_->synchronise();
    shortest_ns = std::min(shortest_ns, host_ns() - start);
  }
  return 2e9 * static_cast<double>(half.bytes) * copies / shortest_ns;
}

std::vector<std::string> Server::serve(const protocol::ListCandidates& request) {
  return ready(launcher_).candidates(arena_, request);
}

Done Server::serve(const protocol::SetUp& request) {
  ready(launcher_).set_up(arena_, request);
  return {};
}

Done Server::serve(const protocol::FirstCall& /*request*/) {
  ready(launcher_).first_call();
  return {};
}

protocol::Called Server::serve(const protocol::FinishCall& /*request*/) {
  return ready(launcher_).finish_call();
}

protocol::Called Server::serve(const protocol::CallOnce& request) {
  return ready(launcher_).call_once(request);
}

protocol::Samples Server::serve(const protocol::RepeatCalls& request) {
  return ready(launcher_).repeat_calls(request);
}

Done Server::serve(const protocol::RecallOutputs& request) {
  ready(launcher_).recall_outputs(request.call);
  return {};
}

protocol::Profiled Server::serve(const protocol::LoadProfiler& /*request*/) {
  return load_profiler(ready(backend_).kind());
}

protocol::Profiled Server::serve(const protocol::ProfileCalls& request) {
  return ready(launcher_).profile(request);
}

Done Server::serve(const protocol::CollectKernels& /*request*/) {
  if (load_script_ != nullptr) ready(registry_).load_script(std::string(protocol::CollectKernels::word));
  return {};
}

Done Server::serve(const protocol::CompileKernels& /*request*/) {
  if (load_script_ != nullptr) ready(registry_).load_script(std::string(protocol::CompileKernels::word));
  return {};
}

Done Server::serve(const protocol::TearDown& /*request*/) {
  ready(launcher_).tear_down();
  return {};
}

}  // namespace opgate::worker
