#include "baseline/update.h"

#include <algorithm>
#include <set>

#include "baseline/acceptances.h"
#include "baseline/compare.h"
#include "baseline/learned_catalog.h"
#include "judge/comparison.h"
#include "judge/environment.h"
#include "stats/summary.h"
#include "support/error.h"
#include "support/text.h"
#include "text/units.h"

namespace opgate::baseline {
namespace {

bool is_disturbed(const Run& run) {
  return !run.disturbance.empty();
}

/// It takes two undisturbed runs to see the noise between processes.
bool has_enough_quiet_runs(const CaseResult& measured) {
  const auto quiet = std::ssize(measured.runs) - std::ranges::count_if(measured.runs, is_disturbed);
  return quiet >= std::min<std::ptrdiff_t>(2, std::ssize(measured.runs));
}

void drop_disturbed_runs(CaseResult& measured) {
  if (has_enough_quiet_runs(measured) && std::erase_if(measured.runs, is_disturbed) > 0) {
    measured.time_ns = stats::summarise_time(measured.runs);
    measured.call_ns = stats::summarise_call_time(measured.runs);
  }
}

void prepare_for_baseline(CaseResult& measured, const suite::Suite& suite) {
  drop_disturbed_runs(measured);
  measured.acceptances = digests_for_case(suite.acceptances, measured.id);
  measured.line = 0;  // or an edit at the top of the suite would show in every case's diff
}

bool is_partial(const Selection& selection) {
  return !selection.filters.empty() || !selection.tags.empty() ||
         (selection.shard && selection.shard->count > 1);
}

/// Whether the run asked for this case. If it did and the case did not run, the case has left the suite.
bool was_selected(const CaseResult& measured, const Selection& selection) {
  return !selection.shard && judge::is_selected(measured.id, measured.tags, selection);
}

void require_one_environment(const RunInfo& old, const RunInfo& run) {
  judge::require_same_device(old, run);
  std::vector<std::string> changes = judge::environment_changes(old.environment, run.environment);
  if (old.environment.timer != run.environment.timer)
    changes.push_back(
        fmt::format("timer {} to {}", name_of(old.environment.timer), name_of(run.environment.timer)));
  if (changes.empty()) return;
  fail(
      "the environment is no longer the baseline's ({}), and one baseline cannot hold two. "
      "Update all cases, with no --filter or --tag.",
      join(changes, "; "));
}

Result with_cases_replaced(Result baseline, Result run) {
  require_one_environment(baseline.info, run.info);
  auto fresh = index_by_id(run);
  std::erase_if(baseline.cases, [&](const CaseResult& measured) {
    return !fresh.contains(measured.id) && was_selected(measured, run.info.selection);
  });
  for (CaseResult& measured : baseline.cases) {
    if (const auto replacement = fresh.extract(measured.id)) measured = *replacement.mapped();
  }
  for (const CaseResult& measured : run.cases) {
    if (fresh.contains(measured.id)) baseline.cases.push_back(measured);
  }
  Environment& environment = baseline.info.environment;
  environment.versions.insert(run.info.environment.versions.begin(), run.info.environment.versions.end());
  // Figures from two cards must not earn the narrow threshold of one.
  if (environment.device.uuid != run.info.environment.device.uuid) environment.device.uuid.clear();
  baseline.info.id = run.info.id;
  return baseline;
}

}  // namespace

std::map<std::string, std::string> disturbed_cases(const Result& run) {
  const auto has_disturbed_run = [](const CaseResult& c) {
    return std::ranges::any_of(c.runs, is_disturbed);
  };
  // A result may say that it was disturbed and not where.
  const std::string anywhere =
      std::ranges::any_of(run.cases, has_disturbed_run) ? "" : join(run.info.environment.disturbances, "; ");
  std::map<std::string, std::string> causes;
  for (const CaseResult& measured : run.cases) {
    if (!anywhere.empty()) causes.emplace(measured.id, anywhere);
    if (!has_enough_quiet_runs(measured))
      causes.emplace(measured.id, std::ranges::find_if(measured.runs, is_disturbed)->disturbance);
  }
  return causes;
}

std::map<std::string, std::string> imprecise_cases(const Result& run) {
  constexpr double widest = 2;
  std::map<std::string, std::string> causes;
  for (CaseResult measured : run.cases) {
    if (measured.is_test() || !measured.rules.checks.speed) continue;
    drop_disturbed_runs(measured);
    if (!measured.time_ns || !measured.time_ns->high) continue;
    const double reach = *measured.time_ns->high / measured.time_ns->value;
    if (reach > widest)
      causes.emplace(measured.id, fmt::format("its time is known to ±{:.0f}% only", 100 * (reach - 1)));
  }
  return causes;
}

void add_runs(Result& run, const Result& again) {
  const auto fresh = index_by_id(again);
  for (CaseResult& measured : run.cases) {
    const auto found = fresh.find(measured.id);
    if (found == fresh.end()) continue;
    const CaseResult& more = *found->second;
    if (more.status != CaseStatus::ok || !more.faults.empty()) {
      measured = more;  // a fault that shows only now and then is a fault
      continue;
    }
    for (const Run& one : more.runs) {
      const std::int64_t index = measured.runs.empty() ? 0 : measured.runs.back().index + 1;
      measured.runs.push_back({index, one.blocks, one.disturbance});
    }
    measured.time_ns = stats::summarise_time(measured.runs);
    measured.call_ns = stats::summarise_call_time(measured.runs);
  }
}

Result in_line_with(const suite::Suite& suite, Result old, const Result& run) {
  const auto fresh = index_by_id(run);
  std::set<std::string> ids;
  for (const CaseResult& measured : old.cases) ids.insert(measured.id);
  std::map<std::string, std::vector<std::string>> tags;
  if (!run.info.selection.tags.empty()) {
    const Snapshot snapshot{.suite = suite, .baselines = {{"", Record(old)}}};
    for (Case& c : cases_of(snapshot, {.complete = false}, old.info.environment.device.kind))
      tags.emplace(c.id, std::move(c.tags));
  }
  for (CaseResult& measured : old.cases) {
    if (fresh.contains(measured.id)) continue;
    const std::string id = suite::current_id(suite.renamed, measured.id);
    if (fresh.contains(id) && ids.insert(id).second) {
      measured.id = id;
    } else if (tags.contains(id) && was_selected(measured, run.info.selection)) {
      measured.tags = tags.at(id);
    }
  }
  return old;
}

Result next_baseline(const Result* old, Result run, const suite::Suite& suite) {
  if (disturbed_cases(run).empty()) run.info.environment.disturbances.clear();
  for (CaseResult& measured : run.cases) prepare_for_baseline(measured, suite);
  Result next = old != nullptr && is_partial(run.info.selection) ? with_cases_replaced(*old, std::move(run))
                                                                 : std::move(run);
  next.info.selection = {};
  next.info.paired_with.clear();
  return next;
}

std::string_view CaseUpdate::effect() const {
  const auto has = [&](Direction direction) {
    return std::ranges::any_of(changes, [&](const LimitChange& c) { return c.direction == direction; });
  };
  if (before == nullptr) return "added";
  if (after == nullptr) return "removed";
  if (has(Direction::looser)) return "worse";
  return has(Direction::tighter) ? "better" : "same";
}

std::vector<CaseUpdate> case_updates(const Result* old, const Result& next) {
  const Result none;
  const Result& before = old != nullptr ? *old : none;
  auto unmatched = index_by_id(before);
  std::erase_if(unmatched, [](const auto& entry) { return entry.second->status != CaseStatus::ok; });
  std::vector<CaseUpdate> updates;
  for (const CaseResult& measured : next.cases) {
    if (measured.status != CaseStatus::ok) continue;
    CaseUpdate update{.id = measured.id, .after = &measured};
    if (const auto match = unmatched.extract(measured.id)) {
      update.before = match.mapped();
      if (*update.before == measured) continue;
      update.changes = figure_changes(*update.before, before.info, measured, next.info, update.before->rules);
    }
    updates.push_back(std::move(update));
  }
  for (const auto& [id, gone] : unmatched) updates.push_back({.id = gone->id, .before = gone});
  return updates;
}

std::vector<std::string> advice_on(const std::vector<CaseUpdate>& updates) {
  std::size_t worse = 0;
  std::size_t from_one_process = 0;
  for (const CaseUpdate& update : updates) {
    worse += update.effect() == "worse" ? 1 : 0;
    from_one_process += update.after != nullptr && update.after->runs.size() < 2 ? 1 : 0;
  }
  std::vector<std::string> advice;
  if (worse > 0)
    advice.push_back(
        format_count(worse, "case") +
        " got worse, which a pull request must accept. For the lines to paste: opgate audit --base HEAD");
  if (from_one_process > 0)
    advice.push_back(
        format_count(from_one_process, "case") +
        " came from one process, which hides the noise between processes. Measure with --runs 5");
  return advice;
}

}  // namespace opgate::baseline
