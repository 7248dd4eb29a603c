#include "measure/session.h"

#include "judge/comparison.h"
#include "measure/assemble.h"
#include "measure/catalog.h"
#include "measure/tuned.h"
#include "measure/visit.h"
#include "suite/shard.h"

namespace opgate::measure {
namespace {

void start_crews(Session::State& state) {
  const Target target = state.options.target;
  if (target.kind == DeviceKind::cuda && !built_with_cuda()) {
    fail(
        "--device cuda: this opgate was built without CUDA. Build it with the toolkit, or use --device cpu.");
  }
  if (target.kind == DeviceKind::cuda && visible_gpus() == 0) {
    fail(
        "--device cuda: no NVIDIA GPU is visible here. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use "
        "--device cpu.");
  }
  const Checkout* head = &state.head;
  state.head_alone = std::make_unique<Crew>(std::vector{head}, target, state.refusals);
  if (state.base) {
    const Checkout* base = &*state.base;
    state.base_alone = std::make_unique<Crew>(std::vector{base}, target, state.refusals);
    try {
      state.pair = std::make_unique<Crew>(std::vector{base, head}, target, state.refusals);
      return state.pair->start();
    } catch (const OneProcessOnly&) {
      state.pair.reset();
    }
    state.base_alone->start();
    state.stop_all_but(nullptr);
  }
  state.head_alone->start();
}

/// Makes runners of one side's cases, with `tuned` replaced by what that side's table chooses.
class RunnerMaker {
 public:
  explicit RunnerMaker(const Member& member) : member_(member) {}

  Runner operator()(Case spec) {
    if (spec.impl != tuned_implementation) return Runner(std::move(spec));
    const Device& device = member_.opened().environment.device;
    if (!tuning_) tuning_ = load_tuning(tuning_file(member_.checkout().location, device));
    TuningChoice choice = present_choice(spec.problem, *tuning_, member_.catalog(), device.kind);
    spec.impl = std::move(choice.impl);
    spec.config = std::move(choice.config);
    return Runner(std::move(spec));
  }

  [[nodiscard]] bool table_is_stale() const {
    return tuning_ && !tuning_->tables.empty() && tuning_->table_for(member_.catalog().libraries) == nullptr;
  }

 private:
  const Member& member_;
  std::optional<Tuning> tuning_;
};

std::vector<Entry> make_entries(const Session::State& state, const Work& work, RunnerMaker& head_runner) {
  std::map<std::string_view, const Case*> base_cases;
  for (const Case& spec : work.base_cases) base_cases.emplace(spec.id, &spec);
  const auto stored =
      work.baseline != nullptr ? index_by_id(*work.baseline) : decltype(index_by_id(*work.baseline))();
  std::optional<RunnerMaker> base_runner;
  if (state.base) base_runner.emplace(state.base_member());
  std::vector<Entry> entries;
  for (const Case& spec : work.cases) {
    Entry& entry = entries.emplace_back(Entry{head_runner(spec)});
    entry.apart = state.base && !state.pair;
    if (const auto found = base_cases.find(spec.id); base_runner && found != base_cases.end())
      entry.base = (*base_runner)(*found->second);
    if (const auto found = stored.find(spec.id); found != stored.end()) {
      entry.stored = found->second;
      entry.head.hint = entry.stored->config;
    }
  }
  return entries;
}

}  // namespace

void Session::State::stop_all_but(const Crew* kept) const {
  for (Crew* crew : {pair.get(), head_alone.get(), base_alone.get()}) {
    if (crew != nullptr && crew != kept) crew->stop();
  }
}

Session::Session(Checkout head, std::optional<Checkout> base, Options options)
    : state_(new State{{}, std::move(head), std::move(base), std::move(options)}) {
  start_crews(*state_);
  if (state_->options.target.automatic && !has_case_to_run(state_->head.suite, catalog(), DeviceKind::cuda)) {
    state_->options.target = {DeviceKind::cpu};
    state_->notes.emplace_back("The suite has no case for a GPU, so it ran on the CPU.");
    start_crews(*state_);
  }
}

Session::~Session() = default;

const Checkout& Session::head() const {
  return state_->head;
}

const std::optional<Checkout>& Session::base() const {
  return state_->base;
}

const Catalog& Session::catalog() const {
  return state_->head_member().catalog();
}

const Environment& Session::environment() const {
  return state_->head_member().opened().environment;
}

std::vector<Case> Session::cases() const {
  return suite::expand(state_->head.suite, catalog(), state_->options.target.kind);
}

std::vector<Case> Session::base_cases() const {
  if (!state_->base) return {};
  return suite::expand_leniently(state_->base->suite, state_->base_member().catalog(),
                                 state_->options.target.kind);
}

Measured Session::measure(const Work& work) {
  State& state = *state_;
  RunnerMaker head_runner(state.head_member());
  std::vector<Entry> entries = make_entries(state, work, head_runner);
  Measured measured;
  try {
    const std::optional<double> bandwidth = time_copy(state.pair ? *state.pair : *state.head_alone);
    state.refusals.timer_is_settled = true;
    RunInfo& head = measured.head.info = begin_info(state, state.head_member(), work.selection);
    head.environment.device.peak_bytes_per_s = bandwidth;
    if (work.baseline != nullptr) measured.mode = Mode::stored;
    if (state.base) {
      RunInfo& base = measured.base.emplace().info = begin_info(state, state.base_member(), work.selection);
      base.paired_with = head.id;
      head.paired_with = base.id;
      measured.mode = state.pair ? Mode::paired : Mode::stored;
    }
    judge::Policy policy = work.policy;
    policy.mode = measured.mode;
    const RunInfo& other = measured.base              ? measured.base->info
                           : work.baseline != nullptr ? work.baseline->info
                                                      : head;
    run_passes(
        state, entries,
        judge::speed_context(other, head, policy, judge::cases_in_suite(entries.size(), work.selection)));
  } catch (const Interrupted&) {
    if (measured.head.info.id.empty()) throw;
    measured.head.info.complete = false;
    if (measured.base) measured.base->info.complete = false;
  }
  for (Crew* crew : {state.pair.get(), state.head_alone.get(), state.base_alone.get()}) {
    if (crew != nullptr) crew->kill();
  }
  if (state.options.progress) state.options.progress({});
  finish_result(state, entries, false, measured.head);
  if (measured.base) finish_result(state, entries, true, *measured.base);
  if (head_runner.table_is_stale()) {
    measured.head.info.notes.emplace_back(
        "The tuning table is for other library versions, so `tuned` ran the libraries' own choices. "
        "Run: opgate tune");
  }
  state.elapsed = {};
  return measured;
}

Offer Session::candidates(const Case& spec) {
  Crew& crew = state_->pair ? *state_->pair : *state_->head_alone;
  Runner runner(spec);
  std::vector<Runner*> runners(crew.size());
  runners.back() = &runner;
  Visit visit(crew, runners);
  // Where the case cannot be staged, measuring the implementation meets the same cause, and reports it.
  try {
    if (!visit.stage()) return {};
  } catch (const VisitOver&) {
    return {};
  } catch (const RefereeUnfit&) {
    return {};
  }
  Offer offer{visit.candidates(*visit.seats().back())};
  if (!runner.running() && runner.result.status != CaseStatus::skipped) offer.failure = runner.result.message;
  return offer;
}

Work choose_work(std::vector<Case> cases, Selection selection, const Result* baseline) {
  cases = suite::select(std::move(cases), selection);
  if (selection.shard) cases = suite::take_shard(std::move(cases), *selection.shard, baseline);
  return {.cases = std::move(cases), .selection = std::move(selection)};
}

Measured measure_suite(Checkout head, std::optional<Checkout> base, const Selection& selection,
                       Options options) {
  Session session(std::move(head), std::move(base), std::move(options));
  Measured measured =
      session.measure({suite::select(session.cases(), selection), session.base_cases(), selection});
  throw_if_interrupted();
  return measured;
}

}  // namespace opgate::measure
