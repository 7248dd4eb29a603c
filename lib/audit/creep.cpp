#include "audit/creep.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "audit/case_list.h"
#include "audit/comparison.h"
#include "baseline/learned_catalog.h"
#include "judge/findings.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/units.h"

namespace opgate::audit {
namespace {

using StepKey = std::tuple<std::string, std::string, FindingKind, std::string>;

/// The suite's file may have been renamed on the way, so only a source file's name counts.
StepKey step_key(const LimitChange& change) {
  const Finding& finding = change.finding;
  return {judge::subject_of(finding), change.baseline, finding.kind, finding.metric_name()};
}

/// A file has many tolerances of one name. The steps of one are those that start where the last one ended.
std::vector<LogEntry> chain_from(std::optional<double> value, const std::vector<LogEntry>& steps) {
  std::vector<LogEntry> chain;
  for (const LogEntry& step : steps) {
    if (step.change.finding.before != value || (!chain.empty() && chain.back().commit == step.commit))
      continue;
    chain.push_back(step);
    value = step.change.finding.after;
  }
  return chain;
}

void add_limit_creep(const LimitChanges& totals, const std::vector<LogEntry>& oldest_first,
                     std::vector<Creep>& creeps) {
  std::map<StepKey, std::vector<LogEntry>> steps;
  for (const LogEntry& entry : oldest_first) steps[step_key(entry.change)].push_back(entry);
  for (const LimitChange& total : totals) {
    if (total.direction != Direction::looser || !total.finding.size) continue;
    std::vector<LogEntry> own = steps[step_key(total)];
    if (total.finding.case_id.empty()) own = chain_from(total.finding.before, own);
    std::erase_if(own, [](const LogEntry& step) { return !(step.change.finding.size > 0); });
    if (own.size() > 1) creeps.push_back({total.finding, std::move(own)});
  }
}

/// A project that pairs its runs may never refresh a baseline, so its slowdowns add up in acceptances alone.
void add_accepted_creep(const std::string& id, const std::vector<LogEntry>& accepts,
                        std::vector<Creep>& creeps) {
  for (const FindingKind kind : {FindingKind::slower, FindingKind::less_accurate, FindingKind::more_memory}) {
    Creep creep{{.kind = kind, .case_id = id, .metric = Metric::accept}};
    double factor = 1;
    for (const LogEntry& entry : accepts) {
      const Finding& step = entry.change.finding;
      if (step.kind != kind || !glob_match(step.case_id, id)) continue;
      creep.steps.push_back(entry);
      factor *= 1 + step.size.value_or(HUGE_VAL);
    }
    if (creep.steps.size() < 2) continue;
    if (std::isfinite(factor)) creep.total.size = factor - 1;
    creep.total.message =
        fmt::format("Acceptances of {} add up to {}.", name_of(kind),
                    creep.total.size ? prose::percent(*creep.total.size) : "no bound at all");
    creeps.push_back(std::move(creep));
  }
}

}  // namespace

CreepReport find_creep(baseline::SnapshotReader& snapshots, const LogRequest& request) {
  LogRequest unfiltered = request;
  unfiltered.filters.clear();
  Log log = read_log(snapshots, unfiltered);
  std::ranges::reverse(log.entries);
  CreepReport report{.notes = std::move(log.notes)};

  const repo::WorkTree& work_tree = snapshots.work_tree();
  const Snapshot then =
      snapshots.at(request.since_commit, work_tree.suite_file_at(request.since_commit), report.notes);
  const Snapshot now = snapshots.now();
  LimitChanges totals = compare({then, now, request.catalog, {}, {}, request.only_device});
  const repo::CommitTree tree(*work_tree.objects(), request.since_commit);
  append(totals, watched_changes(work_tree, tree, then, now, request.watch, report.notes));
  add_limit_creep(totals, log.entries, report.creeps);

  std::erase_if(log.entries,
                [](const LogEntry& entry) { return entry.change.finding.metric != Metric::accept; });
  std::set<std::string> ids;
  for (const DeviceKind device : device_kinds) {
    if (request.only_device.value_or(device) != device) continue;
    for (Case& c : baseline::cases_of(now, request.catalog, device)) ids.insert(std::move(c.id));
  }
  for (const std::string& id : ids) add_accepted_creep(id, log.entries, report.creeps);

  std::erase_if(report.creeps, [&](const Creep& creep) {
    return !passes_filters(request.filters, judge::subject_of(creep.total));
  });
  std::ranges::stable_sort(report.creeps, [](const Creep& a, const Creep& b) {
    return a.total.size.value_or(HUGE_VAL) > b.total.size.value_or(HUGE_VAL);
  });
  return report;
}

}  // namespace opgate::audit
