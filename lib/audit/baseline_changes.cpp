#include "audit/baseline_changes.h"

#include <fmt/format.h>

#include <cmath>

#include "audit/case_pair.h"
#include "judge/changes.h"
#include "judge/own_findings.h"
#include "judge/threshold.h"
#include "judge/wording.h"
#include "stats/summary.h"

namespace opgate::audit {
namespace {

Change baseline_note(Direction direction, std::string metric, std::string message) {
  return {
      direction,
      {.kind = FindingKind::baseline_worsened, .message = std::move(message), .metric = std::move(metric)}};
}

Change figure_moved(std::string metric, std::string_view what, double before, double after, bool beyond_noise,
                    std::string (*format)(double)) {
  Change change = figure_change(FindingKind::baseline_worsened, std::move(metric), before, after);
  if (!beyond_noise) change.direction = Direction::drifted;
  const double smaller = std::min(before, after);
  change.finding.message =
      fmt::format("The baseline's {} {}{} from {} to {}.", what, after > before ? "rose" : "fell",
                  smaller > 0 ? " " + by_how_much(std::max(before, after) / smaller) + "," : "",
                  format(before), format(after));
  return change;
}

/// Later runs are judged against the samples, so those count, whatever the file's summary says.
std::optional<double> time_on_record(const CaseResult& measured) {
  const std::optional<Estimate> sampled = stats::summarise_time(measured.runs);
  if (sampled && measured.time_ns) return std::max(sampled->value, measured.time_ns->value);
  if (!sampled && !measured.time_ns) return std::nullopt;
  return (sampled ? sampled : measured.time_ns)->value;
}

void add_time_change(const CaseResult& before, const CaseResult& after, const judge::SpeedContext& context,
                     const Rules& rules, Changes& changes) {
  if (before.runs == after.runs && before.time_ns == after.time_ns) return;
  const std::optional<double> old_time = time_on_record(before);
  const std::optional<double> new_time = time_on_record(after);
  if (old_time && !new_time)
    changes.push_back(baseline_note(Direction::looser, "runs", "The baseline lost its times."));
  if (!old_time || !new_time || old_time == new_time) return;
  const double threshold = judge::time_threshold(before.id, rules, context).at(*old_time);
  const bool beyond = std::max(*old_time, *new_time) > std::min(*old_time, *new_time) * (1 + threshold);
  changes.push_back(
      figure_moved("time_ns", "time", *old_time, *new_time, beyond && rules.checks.speed, judge::duration));
}

/// With its interval a baseline could double its error unnoticed, by claiming to be unsure of it.
CaseResult without_intervals(const CaseResult& measured) {
  CaseResult bare{.accuracy = measured.accuracy};
  for (OutputError& output : bare.accuracy->outputs) output.rel_l2 = {output.rel_l2.value};
  return bare;
}

void add_error_change(const CaseResult& before, const CaseResult& after, const Rules& rules,
                      Changes& changes) {
  if (!before.accuracy || before.accuracy == after.accuracy) return;
  if (!after.accuracy) {
    changes.push_back(baseline_note(Direction::looser, "accuracy", "The baseline lost its errors."));
    return;
  }
  if (const auto drift = judge::error_drift(without_intervals(before), without_intervals(after), 0)) {
    const bool beyond = drift->kind != FindingKind::error_changed && rules.checks.drift;
    changes.push_back(figure_moved("rel_l2", "error", *drift->before, *drift->after, beyond, judge::figure));
    return;
  }
  const OutputError* old_error = before.accuracy->worst();
  const OutputError* new_error = after.accuracy->worst();
  if (old_error == nullptr || new_error == nullptr || old_error->rel_l2.value == new_error->rel_l2.value)
    return;
  changes.push_back(figure_moved("rel_l2", "error", old_error->rel_l2.value, new_error->rel_l2.value, false,
                                 judge::figure));
}

void add_memory_change(const CaseResult& before, const CaseResult& after, const Rules& rules,
                       Changes& changes) {
  if (!before.peak_memory || before.peak_memory == after.peak_memory) return;
  if (!after.peak_memory) {
    changes.push_back(baseline_note(Direction::looser, "memory", "The baseline lost its peak memory."));
    return;
  }
  const CaseResult smaller{.peak_memory = std::min(before.peak_memory, after.peak_memory)};
  const CaseResult larger{.rules = rules, .peak_memory = std::max(before.peak_memory, after.peak_memory)};
  const bool beyond = rules.checks.memory && judge::memory_growth(smaller, larger, 0);
  changes.push_back(figure_moved("peak_memory", "peak memory", static_cast<double>(*before.peak_memory),
                                 static_cast<double>(*after.peak_memory), beyond, judge::mebibytes));
}

/// A change is not compared with a broken case, so recording one switches its speed and drift checks off.
void add_new_fault(const CaseResult& before, const CaseResult& after, Changes& changes) {
  const std::vector<Finding> faults = judge::own_findings(after);
  if (faults.empty() || !judge::own_findings(before).empty()) return;
  changes.push_back(
      baseline_note(Direction::looser, "faults",
                    fmt::format("The baseline now records the case as {}.", name_of(faults.front().kind))));
}

bool ran(const CaseResult* measured) {
  return measured != nullptr && measured->status == CaseStatus::ok;
}

Changes changes_of_one_baseline(const Comparison& comparison, const Record& before, const Record& after,
                                const CaseList& base, const CaseList& head) {
  Changes changes;
  const auto add = [&](Change change, const std::string& id) {
    change.finding.case_id = id;
    changes.push_back(std::move(change));
  };
  for (const CaseResult& old : before.result().cases) {
    if (!ran(&old)) continue;
    const CaseResult* now = after.find(old.id);
    if (now == nullptr) now = after.find(suite::current_id(comparison.head.suite.renamed, old.id));
    if (ran(now)) {
      const Case* listed = base.find(old.id, before.kind());
      const Rules& rules = listed != nullptr ? listed->rules : old.rules;
      for (Change& change : figure_changes(old, before.result().info, *now, after.result().info, rules))
        add(std::move(change), now->id);
      continue;
    }
    // Where the suite dropped the case too, that is the finding.
    const Case* listed = head.find(old.id, before.kind());
    const bool wanted = listed != nullptr ? listed->skip.empty() : !comparison.head.has_suite();
    add(baseline_note(wanted ? Direction::looser : Direction::drifted, "",
                      "The baseline no longer has the case."),
        old.id);
  }
  for (const CaseResult& now : after.result().cases) {
    if (ran(&now) && !ran(before.find(now.id)))
      add(baseline_note(Direction::added, "", "The baseline now has the case."), now.id);
  }
  return changes;
}

}  // namespace

Changes figure_changes(const CaseResult& before, const RunInfo& run_before, const CaseResult& after,
                       const RunInfo& run_after, const Rules& rules) {
  Changes changes;
  if (run_before.environment.timer == run_after.environment.timer)
    add_time_change(before, after, judge::speed_context(run_before, run_after, Mode::stored, 1), rules,
                    changes);
  add_error_change(before, after, rules, changes);
  add_memory_change(before, after, rules, changes);
  add_new_fault(before, after, changes);
  for (Change& change : changes) {
    if (change.direction == Direction::looser)
      change.finding.evidence =
          evidence_for(change.finding, {"", &before, &after, &run_before, &run_after}, rules);
  }
  return changes;
}

Changes baseline_changes(const Comparison& comparison, const CaseList& base, const CaseList& head) {
  Changes changes;
  const auto add = [&](Change change, const std::string& name) {
    change.baseline = name;
    change.finding.file = comparison.head.baseline_file(name);
    changes.push_back(std::move(change));
  };
  for (const auto& [name, before] : comparison.base.baselines) {
    if (comparison.only_device.value_or(before.kind()) != before.kind()) continue;
    const auto after = comparison.head.baselines.find(name);
    if (after == comparison.head.baselines.end()) {
      add(baseline_note(Direction::looser, "file", "The baseline was deleted."), name);
      continue;
    }
    if (before.is(after->second)) continue;
    const Timer old_timer = before.result().info.environment.timer;
    const Timer new_timer = after->second.result().info.environment.timer;
    if (old_timer != new_timer) {
      add(baseline_note(
              Direction::looser, "timer",
              fmt::format("The baseline's timer changed from {} to {}, so its times do not compare.",
                          name_of(old_timer), name_of(new_timer))),
          name);
    }
    for (Change& change : changes_of_one_baseline(comparison, before, after->second, base, head))
      add(std::move(change), name);
  }
  for (const auto& [name, after] : comparison.head.baselines) {
    if (comparison.base.baselines.contains(name) ||
        comparison.only_device.value_or(after.kind()) != after.kind())
      continue;
    for (const CaseResult& now : after.result().cases) {
      Change change = baseline_note(Direction::added, "", "The baseline now has the case.");
      change.finding.case_id = now.id;
      if (ran(&now)) add(std::move(change), name);
    }
  }
  return changes;
}

}  // namespace opgate::audit
