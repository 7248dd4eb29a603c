#include "measure/schedule.h"

#include <algorithm>

#include "judge/changes.h"
#include "judge/own_findings.h"
#include "measure/cpu_load.h"
#include "measure/need.h"
#include "measure/sampler.h"
#include "measure/trials.h"
#include "support/text.h"

namespace opgate::measure {
namespace {

/// Processes that take turns can have a steady bias, which more blocks never outweigh and fresh processes do.
constexpr std::int64_t most_blocks_a_visit = 40;

class Scheduler {
 public:
  Scheduler(Session::State& state, const judge::SpeedContext& context) : state_(state), context_(context) {
    budget_s_ = state.options.budget_s.value_or(suite::budget_of(state.head.suite, context.cases));
  }

  void run(std::vector<Entry>& entries) {
    for (pass_ = 0;; ++pass_) {
      std::vector<Entry*> due;
      for (Entry& entry : entries) {
        if (is_due(entry)) due.push_back(&entry);
      }
      if (due.empty()) return;
      if (pass_ > 0) state_.stop_all_but(nullptr);
      run_pass(due);
    }
  }

 private:
  [[nodiscard]] double seconds_left() const { return budget_s_ - state_.elapsed.seconds(); }

  [[nodiscard]] Need need_of(const Entry& entry) const {
    const CaseResult* base = entry.base ? &entry.base->result : entry.stored;
    return base != nullptr ? need_between(*base, entry.head.result, context_) : Need::nothing;
  }

  /// A suspect is confirmed even when the budget is spent: it may not fail on one set of processes' word.
  [[nodiscard]] bool is_due(const Entry& entry) const {
    if (pass_ == 0) return true;
    if (!entry.head.running()) return false;
    const int runs = entry.apart && entry.base ? std::max(state_.options.runs, 3) : state_.options.runs;
    if (entry.visits < runs) return true;
    if (entry.visits < state_.options.most_runs && !state_.options.samples && seconds_left() > 0 &&
        is_vague(entry.head.result))
      return true;
    if (pass_ >= runs + most_passes(context_.mode)) return false;
    const Need need = need_of(entry);
    return need == Need::confirmation ||
           (need == Need::more_samples && !state_.options.samples && seconds_left() > 0);
  }

  void run_pass(const std::vector<Entry*>& due) {
    total_ = left_ = due.size();
    for (Entry* entry : due) {
      if (state_.pair && !entry->apart) visit_together(*entry);
    }
    for (Entry* entry : due) {
      if (entry->apart && entry->base) visit_base_alone(*entry);
    }
    for (Entry* entry : due) {
      if (state_.pair && !entry->apart) continue;
      visit_alone(*state_.head_alone, *entry, entry->head);
      finish(*entry);
    }
  }

  void finish(Entry& entry) {
    entry.measured = true;
    ++entry.visits;
    --left_;
  }

  /// A base that broke down lets any speed of the head pass, so it must break down twice to be believed.
  [[nodiscard]] static bool base_broke_down(const Entry& before, const Entry& after) {
    if (!before.base || !before.base->running() || !judge::own_findings(after.head.result).empty())
      return false;
    return after.base->result.status == CaseStatus::crashed ||
           after.base->result.status == CaseStatus::timed_out;
  }

  /// False, with the entry as it was, where the referee cannot serve both sides.
  bool try_together(Entry& entry) {
    const Entry before = entry;
    try {
      // The base runs even a case that the head skips, or the loss of that case would not show.
      const bool with_base = entry.base && (entry.head.running() || pass_ == 0);
      visit(*state_.pair, entry, {with_base ? &*entry.base : nullptr, &entry.head});
      return true;
    } catch (const RefereeUnfit&) {
      entry = before;
      return false;
    }
  }

  void visit_together(Entry& entry) {
    const Entry before = entry;
    bool together = try_together(entry);
    if (together ? base_broke_down(before, entry) : !state_.pair->referee_of(0).alive()) {
      entry = before;
      together = try_together(entry);
    }
    if (together) finish(entry);
    entry.apart = !together;
  }

  void visit_base_alone(Entry& entry) {
    const Entry before = entry;
    visit_alone(*state_.base_alone, entry, *entry.base);
    if (!base_broke_down(before, entry)) return;
    entry = before;
    visit_alone(*state_.base_alone, entry, *entry.base);
  }

  void visit_alone(Crew& crew, Entry& entry, Runner& runner) {
    if (!runner.running()) return;
    state_.stop_all_but(&crew);
    visit(crew, entry, {&runner});
  }

  void visit(Crew& crew, Entry& entry, const std::vector<Runner*>& runners) {
    if (state_.options.progress) state_.options.progress({pass_, total_ - left_, total_, entry.head.spec.id});
    Visit visit(crew, runners);
    const bool first = !runners.back()->result.accuracy;
    try {
      if (!visit.stage()) return;
      const Elapsed elapsed;
      Seat& last = *visit.seats().back();
      protocol::Trial wrong;
      if (first) {
        wrong = check_accuracy(visit);
      } else {
        check_first_seed(visit);
      }
      time(visit, entry, first);
      if (first) check_after_timing(visit);
      if (last.runner == &entry.head && first) {
        entry.head.result.cost_s = to_digits(elapsed.seconds(), 2);
        if (state_.options.dump && is_wrong(entry)) dump(visit, last, wrong);
        if (entry.head.running() && may_define_otherwise(crew, entry.head.spec))
          record_own_definition(visit, last);
      }
    } catch (const VisitOver&) {
      visit.leave();
      return;
    }
    crew.side(0).refuse_head_libraries();  // some are only loaded by a call
    visit.leave();
  }

  void dump(Visit& visit, Seat& head, const protocol::Trial& trial) {
    const std::string& id = head.runner->spec.id;
    try {
      visit.dump(head, trial, *state_.options.dump / replace_all(id, "/", "_"));
    } catch (const WorkerFailure& failure) {
      state_.notes.push_back(fmt::format("--dump could not save {}: {}.", id, failure.what()));
    }
  }

  void time(Visit& visit, Entry& entry, bool first) {
    if (visit.seats().empty()) return;
    Sampling sampling{entry.visits, state_.options.samples};
    if (entry.apart) sampling.run = 2 * entry.visits + (visit.seats().back()->runner == &entry.head ? 1 : 0);
    if (visit.seats().size() > 1) {
      sampling.decided = [&] { return need_of(entry) != Need::more_samples; };
      sampling.most_blocks = most_blocks_a_visit << std::min(pass_, 2);
      // Most cases of the first pass need far less than their share, so a close one may take double.
      sampling.most_seconds =
          std::max(seconds_left(), 0.0) / static_cast<double>(left_) * (pass_ == 0 ? 2 : 1);
    }
    sampling.check_rare_faults = first;
    const Contention contention = take_samples(visit, sampling);
    bool starved = false;
    if (contention.threads > 1) {
      visit.crew().give_cpu_to(std::nullopt);
      starved = measure_cpu_load().starves(contention.threads);
    }
    const std::string disturbance =
        state_.watch.look(visit.crew(), starved ? 1 : contention.delayed, need_of(entry) != Need::nothing);
    for (Seat* seat : visit.seats()) {
      seat->runner->result.runs.back().disturbance = disturbance;
      seat->runner->result.runs.back().starved = starved;
    }
  }

  [[nodiscard]] static bool is_wrong(const Entry& entry) {
    const CaseResult* base = entry.base ? &entry.base->result : entry.stored;
    if (!judge::own_findings(entry.head.result).empty()) return true;
    const std::optional<Finding> drift =
        base != nullptr ? judge::error_drift(*base, entry.head.result, 0) : std::nullopt;
    return drift && drift->fails();
  }

  /// A native provider with the same bytes defines the same. A Python one may import its reference.
  [[nodiscard]] static bool may_define_otherwise(Crew& crew, const Case& spec) {
    if (crew.size() < 2 || !crew.shares_buffers()) return false;
    const std::string& provider = crew.side(1).catalog().find_operator(spec.problem.op)->provider;
    for (const ProviderFile& file : crew.side(1).providers()) {
      if (file.name == provider && file.is_python()) return true;
    }
    return crew.side(0).digest_of(provider) != crew.side(1).digest_of(provider);
  }

  Session::State& state_;
  const judge::SpeedContext& context_;
  double budget_s_ = 0;
  int pass_ = 0;
  std::size_t total_ = 0;
  std::size_t left_ = 0;
};

}  // namespace

void run_passes(Session::State& state, std::vector<Entry>& entries, const judge::SpeedContext& context) {
  Scheduler(state, context).run(entries);
}

}  // namespace opgate::measure
