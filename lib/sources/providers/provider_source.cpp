#include "sources/providers/provider_source.h"

#include <algorithm>
#include <ranges>

#include "judge/drift.h"
#include "judge/own_findings.h"
#include "measure/cpu_load.h"
#include "sources/diagnosis.h"
#include "sources/providers/accuracy_checks.h"
#include "sources/providers/compile_ahead.h"
#include "sources/providers/repeated_calls.h"
#include "support/text.h"

namespace opgate::sources {

class ProviderSource::ProviderBenchmark : public measure::Benchmark {
 public:
  ProviderBenchmark(ProviderSource& source, const measure::RunRequest& request, WorkerGroup& group,
                    std::vector<SideRun> sides)
      : source_(source), request_(request), staged_(group, std::move(sides)), calls_(staged_) {
    if (request.first) {
      wrong_trial_ = check_accuracy(staged_);
    } else {
      check_first_seed(staged_);
    }
    source.preparing_s_ += std::exchange(group.setting_up_s, 0);
    source.cache_is_cold_ |= std::ranges::any_of(staged_.sides(), &SideRun::has_compiled);
  }

  [[nodiscard]] std::vector<Side> running() override {
    std::vector<Side> sides;
    for (const SideRun* side : staged_.running()) sides.push_back(side->side);
    return sides;
  }

  [[nodiscard]] bool has_fault() override {
    return std::ranges::any_of(staged_.running(), [](const SideRun* side) {
      return !std::ranges::all_of(side->faults, is_acceptable, &Fault::kind);
    });
  }

  [[nodiscard]] double call_ns() override {
    double longest = 0;
    for (const SideRun* side : staged_.running()) longest = std::max(longest, side->call_ns);
    return longest;
  }

  [[nodiscard]] std::optional<Timer> timer() override { return timer_for(staged_.staging().problem.timing); }

  std::optional<Block> time_block(Side side, std::int64_t index, int calls) override {
    return calls_.time_block(side == Side::base ? staged_.sides().front() : staged_.sides().back(), index,
                             calls);
  }

  measure::Interference end_timing(bool suspect) override {
    WorkerGroup& group = staged_.group();
    bool starved = false;
    if (calls_.time_use().threads() > 1) {
      group.give_cpu_to(std::nullopt);
      starved = measure::measure_cpu_load().starves(calls_.time_use().threads());
    }
    return {
        source_.workers_.monitor.disturbance(group, starved ? 1 : calls_.time_use().delayed_share(), suspect),
        starved};
  }

  measure::RunOutcome finish() override {
    // The base's rare faults matter only where they may excuse the head's.
    const std::vector<SideRun*> sides = staged_.running();
    for (SideRun* side : std::views::reverse(sides)) {
      if (request_.first && is_worth_checking(*side)) calls_.check_rare_faults(*side);
    }
    calls_.check_inputs_and_guards();
    if (request_.first) check_after_timing(staged_);
    const double cost_s = to_digits(elapsed_.seconds(), 2);
    SideRun& last = staged_.sides().back();
    const bool is_first_of_head =
        request_.first && last.side == Side::head && last.set_up && !staged_.cannot_pair();
    if (is_first_of_head && source_.dump_ && is_wrong(last)) dump(last);
    if (is_first_of_head) record_own_definition(staged_, last);
    // Some libraries are only loaded by a call.
    for (std::size_t i = 0; i < staged_.group().size(); ++i) staged_.group().side(i).inspect_libraries();
    staged_.tear_down();
    source_.preparing_s_ += std::exchange(staged_.group().setting_up_s, 0);
    if (staged_.cannot_pair()) return {.cannot_pair = true};

    measure::RunOutcome outcome{.timer_lost = calls_.timer_lost()};
    for (const SideRun& side : staged_.sides()) {
      outcome.results[side.side] = side.finished();
      if (request_.first) source_.usual_errors_[&request_.planned][side.side] = side.errors.without_repeats();
    }
    if (is_first_of_head) outcome.results.head->cost_s = cost_s;
    return outcome;
  }

 private:
  bool is_worth_checking(const SideRun& side) {
    const SideRun& last = staged_.sides().back();
    return &side == &last || !last.running() || last.went_wrong();
  }

  bool is_wrong(const SideRun& head_run) {
    const CaseResult head = head_run.finished();
    if (!judge::own_findings(head).empty()) return true;
    std::optional<CaseResult> base;
    if (const CaseResult* known = request_.planned.base ? request_.so_far.base : request_.planned.stored)
      base = *known;
    if (request_.sides.base) base = staged_.sides().front().finished();
    const std::optional<Finding> drift = base ? judge::error_drift(*base, head, 0) : std::nullopt;
    return drift && drift->fails();
  }

  void dump(SideRun& head) {
    try {
      staged_.dump(head, wrong_trial_, *source_.dump_ / replace_all(head.spec.id, "/", "_"));
    } catch (const WorkerFailure& failure) {
      source_.notes_.push_back(fmt::format("--dump could not save {}: {}.", head.spec.id, failure.what()));
    }
  }

  ProviderSource& source_;
  measure::RunRequest request_;
  StagedCase staged_;
  Elapsed elapsed_;  ///< from after the workers have started
  RepeatedCalls calls_;
  protocol::Trial wrong_trial_;
};

BySide<protocol::Profiled> ProviderSource::profile(const PlannedCase& planned, BySide<std::string> configs) {
  WorkerGroup& group = workers_.use(true, Side::head);
  std::vector sides{SideRun(Side::base, 0, planned.base.value()), SideRun(Side::head, 1, planned.head)};
  for (SideRun& side : sides) side.hint = configs[side.side];
  StagedCase staged(group, std::move(sides));
  staged.prepare({});
  for (SideRun* side : staged.running()) staged.set_up_and_inspect(*side);
  for (const SideRun* side : staged.running())
    group.side(side->worker).process().post(protocol::LoadProfiler{});
  BySide<protocol::Profiled> profiled;
  for (const SideRun* side : staged.running())
    profiled[side->side] = group.side(side->worker).process().await<protocol::LoadProfiler>(profile_timeout);
  for (SideRun& side : staged.sides()) {
    if (!profiled[side.side].refusal.empty()) continue;
    group.give_cpu_to(side.worker);
    const auto reply = staged.ask(side, protocol::ProfileCalls{side.python}, profile_timeout);
    profiled[side.side] = reply.value_or(protocol::Profiled{.refusal = side.message});
  }
  staged.tear_down();
  return profiled;
}

std::unique_ptr<measure::Benchmark> ProviderSource::start(const measure::RunRequest& request) {
  const PlannedCase& planned = request.planned;
  std::vector<SideRun> sides;
  for (const Side side : measure::both_sides) {
    if (!request.sides[side]) continue;
    const bool is_head = side == Side::head;
    SideRun& run =
        sides.emplace_back(side, request.paired && is_head ? 1 : 0, is_head ? planned.head : *planned.base);
    if (is_head && planned.stored != nullptr) run.hint = planned.stored->config;
    if (request.so_far[side] != nullptr && !request.first) {
      if (!request.hints[side].empty()) run.hint = request.hints[side];
      run.errors = usual_errors_[&planned][side];
      run.errors_complete = true;
    }
  }
  WorkerGroup& group = workers_.use(request.paired, sides.back().side);
  if (cache_is_cold_ && request.first && !std::exchange(has_compiled_ahead_, true)) {
    const Elapsed elapsed;
    compile_ahead(group, planned_.subspan(static_cast<std::size_t>(&planned - planned_.data())),
                  {request.paired || request.sides.base, request.sides.head});
    group.setting_up_s = elapsed.seconds();
  }
  return std::make_unique<ProviderBenchmark>(*this, request, group, std::move(sides));
}

}  // namespace opgate::sources
