// Every case of two results, judged before any acceptance.
#pragma once

#include "judge/case_report.h"

namespace opgate::judge {

struct JudgedCase {
  const CaseResult* base = nullptr;  ///< either may be null
  const CaseResult* head = nullptr;
  CaseReport report;
  bool allow_undecided = false;         ///< by the rules in force
  std::optional<Rules> rules_in_force;  ///< where they are not the head's own

  [[nodiscard]] const std::string& id() const { return head != nullptr ? head->id : base->id; }
};

/// Whether a case passes the selection's filters and tags, in whichever shard.
bool is_selected(const std::string& id, const std::vector<std::string>& tags, const Selection& selection);

/// The number of cases among which the allowance of false alarms is split. Shards share one, as the whole
/// suite would. Skipped cases count, so that the number is known before anything has run.
std::size_t cases_in_suite(std::size_t cases, const Selection& selection);

/// The head's cases in order, then those that are missing from it. `base` may be null.
std::vector<JudgedCase> judge_cases(const Result* base, const Result& head, const Policy& policy);

}  // namespace opgate::judge
