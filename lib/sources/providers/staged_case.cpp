#include "sources/providers/staged_case.h"

#include <algorithm>

namespace opgate::sources {
namespace {

CaseStatus status_after(const WorkerFailure& failure) {
  if (failure.timed_out()) return CaseStatus::timed_out;
  return failure.status() == protocol::Status::unsupported ? CaseStatus::skipped : CaseStatus::crashed;
}

double gibibytes(std::int64_t bytes) {
  return static_cast<double>(bytes) / (1 << 30);
}

}  // namespace

StagedCase::StagedCase(WorkerGroup& group, std::vector<SideRun> sides)
    : group_(group), sides_(std::move(sides)) {
  staging_.problem = sides_.back().spec.problem;
  if (running().empty()) return;
  group_.start();
  for (SideRun* side : running()) describe(*side);
  if (running().empty()) return;
  if (std::ranges::any_of(sides_, [&](const SideRun& side) { return !group_.side(side.worker).alive(); }))
    group_.start();
  if (describe_for_referee() && reserve())
    on_referee(nullptr,
               [&](WorkerProcess& referee) { referee.ask(protocol::Stage{staging_}, referee_timeout()); });
}

std::vector<SideRun*> StagedCase::running() {
  std::vector<SideRun*> running;
  for (SideRun& side : sides_) {
    if (side.running() && !cannot_pair_) running.push_back(&side);
  }
  return running;
}

Timeout StagedCase::timeout_for_calls(const SideRun& side, int calls) {
  return {side.spec.timeout_s + 4e-9 * side.call_ns * (calls + 1), "timeout"};
}

Timeout StagedCase::referee_timeout() const {
  return {std::max(sides_.back().spec.compile_timeout_s, internal_timeout.seconds), "compile_timeout"};
}

void StagedCase::on_side(SideRun& side, const Step& step) {
  if (!side.running() || cannot_pair_) return;
  side.used = true;
  Worker& worker = group_.side(side.worker);
  try {
    return step(worker.process());
  } catch (const WorkerFailure& failure) {
    const std::string& provider = side.implementation->provider;
    const std::string_view cause = failure.what();
    const bool is_head = side.side == Side::head && worker.checkout().head_top.empty();
    if (failure.status() == protocol::Status::wrong_tree ||
        (is_head && failure.status() == protocol::Status::invalid))
      fail("{} (provider '{}'): {}", side.spec.id, provider, cause);
    const CaseStatus status = status_after(failure);
    side.end(status, status == CaseStatus::skipped ? std::string(cause)
                                                   : fmt::format("provider '{}': {}", provider, cause));
  }
  // An inspection restores the inputs and guards, so that the other side is not blamed for what this one
  // broke.
  if (prepared_ && group_.shares_buffers() && !running().empty()) inspect(side, {});
}

bool StagedCase::on_referee(const SideRun* side, const Step& step) {
  if (running().empty()) return false;
  try {
    if (side != nullptr || group_.shares_buffers()) {
      step(group_.referee_of(side != nullptr ? side->worker : 0).process());
    } else {
      for (const SideRun* each : running()) step(group_.referee_of(each->worker).process());
    }
    return true;
  } catch (const WorkerFailure& failure) {
    if (failure.status() == protocol::Status::invalid && group_.size() == 1 &&
        group_.side(0).checkout().head_top.empty())
      fail("{}: {}", sides_.back().spec.id, failure.what());
    const CaseStatus status = status_after(failure);
    end_all(status, (status == CaseStatus::skipped ? "" : "while checking, ") + std::string(failure.what()));
    return false;
  }
}

/// What stops a pair may be one side's doing, and must not excuse both.
void StagedCase::end_all(CaseStatus status, const std::string& cause) {
  cannot_pair_ = group_.size() > 1;
  for (SideRun* side : running()) side->end(status, cause);
}

void StagedCase::describe(SideRun& side) {
  const Worker& worker = group_.side(side.worker);
  const Case& spec = side.spec;
  const DeviceKind device = group_.device().kind;
  const ImplementationInfo* info = worker.catalog().find_implementation(spec.problem.op, spec.impl, device);
  if (info == nullptr) {
    return side.end(CaseStatus::crashed, fmt::format("no provider offers {}/{} for {}", spec.problem.op,
                                                     spec.impl, name_of(device)));
  }
  side.implementation = *info;
  for (const ProviderFile& file : worker.providers())
    side.python |= file.name == info->provider && file.is_python();
  const auto description =
      ask(side, protocol::Describe{{spec.problem, info->overwrites}, spec.impl}, internal_timeout);
  if (!description) return side.implementation.reset();
  side.description = *description;
  staging_.workspace_bytes = std::max(staging_.workspace_bytes, description->workspace_bytes);
  staging_.overwrites.insert(staging_.overwrites.end(), info->overwrites.begin(), info->overwrites.end());
}

bool StagedCase::describe_for_referee() {
  const bool described = on_referee(running().front(), [&](WorkerProcess& referee) {
    description_ = referee.ask(protocol::Describe{staging_}, referee_timeout());
  });
  for (const SideRun* side : running()) {
    if (side->description.signature == description_.signature) continue;
    if (group_.size() == 1)
      fail("{}: the operator describes its tensors differently each time it is asked.", side->spec.id);
    cannot_pair_ = true;
  }
  return described && !cannot_pair_;
}

/// A case that the device could never hold is skipped. One that finds it full fails, as out of memory.
bool StagedCase::reserve() {
  constexpr double usable_share = 0.9;
  const Device& device = group_.device();
  const auto copies = static_cast<std::int64_t>(group_.shares_buffers() ? 1 : group_.size());
  const std::int64_t needed = (description_.arena_bytes + description_.referee_bytes) * copies;
  const std::int64_t memory = device.memory_bytes.value_or(INT64_MAX);
  if (static_cast<double>(needed) > usable_share * static_cast<double>(memory)) {
    end_all(CaseStatus::skipped, fmt::format("it needs {:.1f} GiB, and the device has {:.1f}",
                                             gibibytes(needed), gibibytes(memory)));
    return false;
  }
  const std::int64_t step = arena_step(device);
  return on_referee(&sides_.back(), [&](WorkerProcess& /*referee*/) {
    group_.reserve((description_.arena_bytes + step - 1) / step * step);
  });
}

bool StagedCase::prepare(const protocol::Trial& trial) {
  const bool done = on_referee(
      nullptr, [&](WorkerProcess& referee) { referee.ask(protocol::Prepare{trial}, referee_timeout()); });
  prepared_ = prepared_ || done;
  return done;
}

std::optional<protocol::Called> StagedCase::set_up(SideRun& side, protocol::Poison poison) {
  const Case& spec = side.spec;
  // A changed implementation must make its own choice, or that would never be checked. The choices of Triton
  // and Inductor name the code that they are for.
  const SideRun& first = sides_.front();
  const auto code_of = [&](const SideRun& one) {
    return group_.side(one.worker).code_digest(one.implementation->provider);
  };
  if (side.hint.empty() && !first.config.empty() &&
      (first.config_names_code || code_of(first) == code_of(side)))
    side.hint = first.config;
  const Timeout compiling{spec.compile_timeout_s, "compile_timeout"};
  const protocol::SetUp request{staging_,
                                spec.impl,
                                spec.config,
                                side.hint,
                                side.description.workspace_bytes,
                                side.description.overwritten,
                                poison};
  const Elapsed elapsed;
  side.set_up = ask(side, request, compiling).has_value();
  // Native code for a CPU has nothing left to compile, so a hang there need not wait for the long limit.
  const bool may_compile = side.python || is_gpu(group_.device().kind);
  ask(side, protocol::FirstCall{}, may_compile ? compiling : timeout_for_calls(side, 1));
  auto called = ask(side, protocol::FinishCall{}, timeout_for_calls(side, 1));
  side.set_up_s = elapsed.seconds();
  side.has_compiled = called && called->reports.contains("compiled");
  group_.setting_up_s += side.set_up_s;
  return called;
}

std::optional<protocol::Inspection> StagedCase::set_up_and_inspect(SideRun& side, protocol::Poison poison) {
  const std::optional<protocol::Called> called = set_up(side, poison);
  return called ? note_call(side, *called, protocol::Poison::nan) : std::nullopt;
}

std::optional<protocol::Inspection> StagedCase::call_and_inspect(SideRun& side,
                                                                 const protocol::CallOnce& call) {
  const auto called = ask(side, call, timeout_for_calls(side, call.watch_memory ? 10 : 1));
  if (!called) return std::nullopt;
  side.call_ns = side.call_ns > 0 ? std::min(side.call_ns, called->wall_ns) : called->wall_ns;
  return note_call(side, *called, call.poison);
}

std::optional<protocol::Inspection> StagedCase::note_call(SideRun& side, const protocol::Called& called,
                                                          protocol::Poison poison) {
  group_.side(side.worker).note_libraries(called.libraries, called.imports_digest);
  ++side.calls;
  if (called.peak_memory) side.peak_memory = *called.peak_memory + side.description.workspace_bytes;
  if (called.reports.contains("kernel")) side.reported_kernel = called.reports.at("kernel");
  if (called.reports.contains("config")) side.config = called.reports.at("config");
  side.config_names_code = called.reports.contains("autotuned");
  side.add_faults(called.faults);
  std::optional<protocol::Inspection> inspection = inspect(side, {poison});
  if (inspection) {
    side.add_faults(inspection->faults);
    side.digest = inspection->digest;
  }
  return inspection;
}

std::optional<protocol::Inspection> StagedCase::inspect(const SideRun& side,
                                                        const protocol::Inspect& request) {
  std::optional<protocol::Inspection> inspection;
  on_referee(&side, [&](WorkerProcess& referee) { inspection = referee.ask(request, referee_timeout()); });
  return inspection;
}

void StagedCase::measure_leniency(SideRun& side) {
  if (!description_.has_own_comparison) return;
  if (const SideRun* first = running().front(); &side != first && group_.shares_buffers()) {
    side.leniencies = first->leniencies;
    return;
  }
  on_referee(&side, [&](WorkerProcess& referee) {
    side.leniencies = referee.ask(protocol::MeasureLeniency{}, for_leniency(referee_timeout()));
  });
}

void StagedCase::dump(SideRun& side, const protocol::Trial& trial, const fs::path& folder) {
  const Worker& referee = group_.referee_of(side.worker);
  if (!prepared_ || !referee.alive()) return;
  if (side.running() && prepare(trial))
    ask(side, protocol::CallOnce{trial.poison}, timeout_for_calls(side, 1));
  if (referee.alive()) referee.process().ask(protocol::Dump{fs::absolute(folder)}, internal_timeout);
}

void StagedCase::tear_down() {
  prepared_ = false;
  for (SideRun& side : sides_) {
    Worker& worker = group_.side(side.worker);
    // A call that failed may leave an error or a profiler behind for the next case to find.
    if (side.used && (side.status == CaseStatus::crashed || (cannot_pair_ && side.set_up))) worker.stop();
    if (!side.set_up || !worker.alive()) continue;
    const Timeout timeout = timeout_for_calls(side, 1);
    if (side.running()) {
      ask(side, protocol::TearDown{}, timeout);
      continue;
    }
    try {
      worker.process().ask(protocol::TearDown{}, timeout);
    } catch (const WorkerFailure&) {
      worker.stop();  // the case has its cause already, and the next gets a fresh process
    }
  }
}

}  // namespace opgate::sources
