// From a run to the next version of a baseline.
#pragma once

#include "model/limit_change.h"
#include "suite/suite.h"
#include "text/output_format.h"

namespace opgate::baseline {

/// The cases of which too few runs were left alone by neighbours and throttling, with a cause for each.
std::map<std::string, std::string> disturbed_cases(const Result& run);
/// The cases whose time is gated and not known to within a factor of two, with a description of each. Nothing
/// could fail against such a time.
std::map<std::string, std::string> imprecise_cases(const Result& run);
/// Adds the runs of `again` to the same cases of `run`. A case that failed in `again` replaces the earlier
/// one.
void add_runs(Result& run, const Result& again);

/// The old baseline with the suite's present ids for the cases of `run`, and its present tags for those that
/// lost the tag that the run asked for.
Result in_line_with(const suite::Suite& suite, Result old, const Result& run);

/// The baseline to write. A filtered run replaces its own cases alone, which is an Error where `old`, which
/// may be null, comes from another environment. Disturbed runs are left out where a case has enough others.
Result next_baseline(const Result* old, Result run, const suite::Suite& suite);

/// What an update does to one case. The pointers are into the two baselines, and one may be null.
struct CaseUpdate {
  std::string id;
  const CaseResult* before = nullptr;
  const CaseResult* after = nullptr;
  LimitChanges changes;

  /// added, removed, worse, better, or same: within the thresholds.
  [[nodiscard]] std::string_view effect() const;
};
/// One for each case that is added, removed or measured anew. `old` may be null.
std::vector<CaseUpdate> case_updates(const Result* old, const Result& next);

/// What the user should do after these updates, a sentence each.
std::vector<std::string> advice_on(const std::vector<CaseUpdate>& updates);

/// The updates of the baseline `file`. `format` is table, markdown, csv or json.
std::string render(const std::vector<CaseUpdate>& updates, const std::string& file, OutputFormat format,
                   bool colour);

}  // namespace opgate::baseline
