#include "measure/visit.h"

#include <algorithm>

namespace opgate::measure {
namespace {

CaseStatus status_after(const WorkerFailure& failure) {
  if (failure.timed_out()) return CaseStatus::timed_out;
  return failure.status() == protocol::Status::unsupported ? CaseStatus::skipped : CaseStatus::crashed;
}

double gibibytes(std::int64_t bytes) {
  return static_cast<double>(bytes) / (1 << 30);
}

}  // namespace

Visit::Visit(Crew& crew, const std::vector<Runner*>& runners) : crew_(crew) {
  for (std::size_t i = 0; i < runners.size(); ++i) {
    if (runners[i] != nullptr) seats_.push_back({runners[i], i});
  }
  staging_.problem = seats_.back().runner->spec.problem;
}

std::vector<Seat*> Visit::seats() {
  std::vector<Seat*> running;
  for (Seat& seat : seats_) {
    if (seat.runner->running()) running.push_back(&seat);
  }
  return running;
}

Patience Visit::patience(const Seat& seat, int calls) {
  return {seat.runner->spec.timeout_s + 4e-9 * seat.call_ns * (calls + 1), "timeout"};
}

bool Visit::attempt(Seat& seat, const std::function<void(WorkerProcess&)>& step) {
  seat.used = true;
  try {
    step(crew_.side(seat.index).process());
    return true;
  } catch (const WorkerFailure& failure) {
    const std::string_view cause = failure.what();
    const bool is_head = seat.index + 1 == crew_.size() && crew_.side(seat.index).checkout().head_top.empty();
    if (cause.find(head_code_complaint) != std::string_view::npos ||
        (is_head && failure.status() == protocol::Status::invalid)) {
      fail("{} (provider '{}'): {}", seat.runner->spec.id, seat.provider, cause);
    }
    const CaseStatus status = status_after(failure);
    seat.runner->end(status, status == CaseStatus::skipped
                                 ? std::string(cause)
                                 : fmt::format("provider '{}': {}", seat.provider, cause));
  }
  // What it broke on its way down is mended, so that the other side is not blamed for it.
  if (prepared_ && crew_.shares_buffers() && !seats().empty()) {
    officiate(nullptr,
              [](WorkerProcess& referee, Patience limit) { referee.ask(protocol::Inspect{}, limit); });
  }
  return false;
}

void Visit::officiate(const Seat* seat, const std::function<void(WorkerProcess&, Patience)>& step) {
  const Case& spec = seats_.back().runner->spec;
  const Patience limit{std::max(spec.compile_timeout_s, housekeeping.seconds), "compile_timeout"};
  try {
    if (seat != nullptr || crew_.shares_buffers())
      return step(crew_.referee_of(seat != nullptr ? seat->index : 0).process(), limit);
    for (const Seat* each : seats()) step(crew_.referee_of(each->index).process(), limit);
  } catch (const WorkerFailure& failure) {
    if (crew_.size() > 1) throw RefereeUnfit();
    if (failure.status() == protocol::Status::invalid && crew_.side(0).checkout().head_top.empty())
      fail("{}: {}", spec.id, failure.what());
    const CaseStatus status = status_after(failure);
    for (Seat* each : seats())
      each->runner->end(
          status, (status == CaseStatus::skipped ? "" : "while checking, ") + std::string(failure.what()));
    throw VisitOver();
  }
}

void Visit::describe_sides() {
  for (Seat* seat : seats()) {
    Member& member = crew_.side(seat->index);
    const Case& spec = seat->runner->spec;
    const DeviceKind device = member.opened().environment.device.kind;
    const ImplementationInfo* info = member.catalog().find_implementation(spec.problem.op, spec.impl, device);
    if (info == nullptr) {
      seat->runner->end(CaseStatus::crashed, fmt::format("no provider offers {}/{} for {}", spec.problem.op,
                                                         spec.impl, name_of(device)));
      continue;
    }
    seat->provider = info->provider;
    for (const ProviderFile& file : member.providers())
      seat->python |= file.name == info->provider && file.is_python();
    const protocol::Describe request{{spec.problem, info->overwrites}, spec.impl};
    if (!attempt(*seat, [&](WorkerProcess& side) { seat->description = side.ask(request, housekeeping); }))
      continue;
    staging_.workspace_bytes = std::max(staging_.workspace_bytes, seat->description.workspace_bytes);
    staging_.overwrites.insert(staging_.overwrites.end(), info->overwrites.begin(), info->overwrites.end());
    CaseResult& result = seat->runner->result;
    result.library = info->library && split_case_id(spec.id).impl != tuned_implementation;
    result.nondeterministic = info->nondeterministic;
    result.overwrites = seat->description.overwritten;
    if (seat->description.flops > 0) result.flops = seat->description.flops;
    result.bytes = seat->description.bytes;
  }
}

/// A case that the device could never hold is skipped. One that finds it full fails, as out of memory.
bool Visit::reserve() {
  constexpr double usable_share = 0.9;
  const Device& device = crew_.side(0).opened().environment.device;
  const auto copies = static_cast<std::int64_t>(crew_.shares_buffers() ? 1 : crew_.size());
  const std::int64_t needed = (description_.arena_bytes + description_.referee_bytes) * copies;
  const std::int64_t memory = device.memory_bytes.value_or(INT64_MAX);
  if (static_cast<double>(needed) > usable_share * static_cast<double>(memory)) {
    if (crew_.size() > 1) throw RefereeUnfit();  // one side's workspace must not excuse both
    for (Seat* seat : seats()) {
      seat->runner->end(CaseStatus::skipped, fmt::format("it needs {:.1f} GiB, and the device has {:.1f}",
                                                         gibibytes(needed), gibibytes(memory)));
    }
    return false;
  }
  const std::int64_t step = arena_step(device);
  officiate(&seats_.back(), [&](WorkerProcess& /*referee*/, Patience /*limit*/) {
    crew_.reserve((description_.arena_bytes + step - 1) / step * step);
  });
  return true;
}

bool Visit::stage() {
  if (seats().empty()) return false;
  crew_.start();
  describe_sides();
  if (seats().empty()) return false;
  if (!std::all_of(seats_.begin(), seats_.end(),
                   [&](const Seat& seat) { return crew_.side(seat.index).alive(); }))
    crew_.start();
  officiate(seats().front(), [&](WorkerProcess& referee, Patience limit) {
    description_ = referee.ask(protocol::Describe{staging_}, limit);
  });
  for (const Seat* seat : seats()) {
    if (seat->description.signature == description_.signature) continue;
    if (crew_.size() > 1) throw RefereeUnfit();
    fail("{}: the operator describes its tensors differently each time it is asked.", seat->runner->spec.id);
  }
  if (!reserve()) return false;
  officiate(nullptr,
            [&](WorkerProcess& referee, Patience limit) { referee.ask(protocol::Stage{staging_}, limit); });
  return true;
}

void Visit::prepare(const protocol::Trial& trial) {
  officiate(nullptr,
            [&](WorkerProcess& referee, Patience limit) { referee.ask(protocol::Prepare{trial}, limit); });
  prepared_ = true;
}

std::optional<protocol::Inspection> Visit::set_up_and_inspect(Seat& seat) {
  Runner& runner = *seat.runner;
  const Case& spec = runner.spec;
  if (runner.hint.empty()) runner.hint = seats_.front().runner->result.config;
  const Patience compiling{spec.compile_timeout_s, "compile_timeout"};
  // Native code for a CPU has nothing left to compile, so a hang there need not wait for the long limit.
  const bool may_compile =
      seat.python || crew_.side(seat.index).opened().environment.device.kind == DeviceKind::cuda;
  protocol::Called called;
  const bool ran = attempt(seat, [&](WorkerProcess& side) {
    side.ask(protocol::SetUp{staging_, spec.impl, spec.config, runner.hint, seat.description.workspace_bytes,
                             seat.description.overwritten},
             compiling);
    seat.set_up = true;
    side.ask(protocol::FirstCall{}, may_compile ? compiling : patience(seat, 1));
    called = side.ask(protocol::FinishCall{}, patience(seat, 1));
  });
  return ran ? std::optional(note_call(seat, called, protocol::Poison::nan)) : std::nullopt;
}

std::optional<protocol::Inspection> Visit::call_and_inspect(Seat& seat, const protocol::CallOnce& call) {
  protocol::Called called;
  if (!attempt(seat, [&](WorkerProcess& side) {
        called = side.ask(call, patience(seat, call.watch_memory ? 10 : 1));
      }))
    return std::nullopt;
  seat.call_ns = seat.call_ns > 0 ? std::min(seat.call_ns, called.wall_ns) : called.wall_ns;
  return note_call(seat, called, call.poison);
}

protocol::Inspection Visit::note_call(Seat& seat, const protocol::Called& called, protocol::Poison poison) {
  crew_.side(seat.index).note_libraries(called.libraries);
  Runner& runner = *seat.runner;
  ++seat.calls;
  ++runner.checked_calls;
  if (called.peak_memory) runner.result.peak_memory = *called.peak_memory + seat.description.workspace_bytes;
  if (called.reports.contains("kernel")) runner.result.reported_kernel = called.reports.at("kernel");
  if (called.reports.contains("config")) runner.hint = runner.result.config = called.reports.at("config");
  protocol::Inspection inspection = inspect(seat, {poison});
  for (const Fault& fault : called.faults) runner.add_fault(fault);
  for (const Fault& fault : inspection.faults) runner.add_fault(fault);
  seat.digest = inspection.digest;
  return inspection;
}

protocol::Inspection Visit::inspect(const Seat& seat, const protocol::Inspect& request) {
  protocol::Inspection inspection;
  officiate(&seat, [&](WorkerProcess& referee, Patience limit) { inspection = referee.ask(request, limit); });
  return inspection;
}

std::map<std::string, Leniency> Visit::leniencies(const Seat& seat) {
  if (!description_.has_own_comparison) return {};
  if (&seat != seats().front() && crew_.shares_buffers()) return seats().front()->runner->leniencies;
  std::map<std::string, Leniency> found;
  officiate(&seat, [&](WorkerProcess& referee, Patience limit) {
    found = referee.ask(protocol::MeasureLeniency{}, for_leniency(limit));
  });
  return found;
}

void Visit::dump(Seat& seat, const protocol::Trial& trial, const fs::path& folder) {
  Member& referee = crew_.referee_of(seat.index);
  if (!prepared_ || !referee.alive()) return;
  if (seat.runner->running()) {
    prepare(trial);
    attempt(seat,
            [&](WorkerProcess& side) { side.ask(protocol::CallOnce{trial.poison}, patience(seat, 1)); });
  }
  if (referee.alive()) referee.process().ask(protocol::Dump{fs::absolute(folder)}, housekeeping);
}

std::vector<std::string> Visit::candidates(Seat& seat) {
  std::vector<std::string> configs;
  attempt(seat, [&](WorkerProcess& side) {
    configs = side.ask(protocol::ListCandidates{staging_, seat.runner->spec.impl}, housekeeping);
  });
  return configs;
}

void Visit::leave() {
  prepared_ = false;
  for (Seat& seat : seats_) {
    // A call that failed may leave an error or a profiler behind for the next case to find.
    if (std::exchange(seat.used, false) && seat.runner->result.status == CaseStatus::crashed)
      crew_.side(seat.index).stop();
    if (!std::exchange(seat.set_up, false) || !crew_.side(seat.index).alive()) continue;
    if (seat.runner->running()) {
      attempt(seat, [&](WorkerProcess& side) { side.ask(protocol::TearDown{}, patience(seat, 1)); });
      continue;
    }
    try {
      crew_.side(seat.index).process().ask(protocol::TearDown{}, patience(seat, 1));
    } catch (const WorkerFailure&) {
      crew_.side(seat.index).stop();  // the case has its cause already, and the next gets a fresh process
    }
  }
}

}  // namespace opgate::measure
