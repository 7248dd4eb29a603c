#include "report/digest.h"

#include <algorithm>
#include "judge/findings.h"
#include "report/kernels.h"
#include "support/text.h"

namespace opgate::report {
namespace {

bool is_left_open(const CaseVerdict& judged) {
  if (judged.outcome != Outcome::pass) return judged.outcome == Outcome::undecided;
  return judged.speed.verdict == SpeedVerdict::undecided && judged.speed.ratio && judged.head &&
         judged.head->rules.checks.speed && (!judged.head->is_test() || judged.head->rules.checks.test_speed);
}

std::string cause_of(const Failure& failure) {
  const Finding& worst = failure.worst();
  const std::string kind(name_of(worst.kind));
  if (worst.kind == FindingKind::crashed) return kind + "\n" + replace_all(worst.message, worst.case_id, "");
  const CaseIdParts parts = split_case_id(worst.case_id);
  // In another harness's names, what follows the first slash is a size and no implementation.
  return kind + (worst.metric == Metric::call_ns ? " call" : "") + "\n" + parts.op + "\n" +
         (parts.rest.empty() ? "" : parts.impl);
}

}  // namespace

Digest::Digest(const Verdict& source) : verdict(source) {
  for (const CaseVerdict& judged : verdict.cases) cases_.emplace(judged.id, &judged);
  sort_findings();
  sort_cases();
}

void Digest::sort_findings() {
  Findings all;
  for (const Finding& finding : verdict.findings) all.push_back(&finding);
  std::ranges::stable_sort(all, [](const Finding* a, const Finding* b) { return judge::is_worse(*a, *b); });

  std::map<std::string_view, std::size_t> failure_of_case;
  for (const Finding* finding : all) {
    const CaseVerdict* judged = find(finding->case_id);
    findings_[finding->case_id].push_back(finding);
    if (finding->fails()) failing.push_back(finding);
    if (finding->accepted) {
      accepted.push_back(finding);
    } else if (finding->kind == FindingKind::environment_changed) {
      environment.push_back(finding);
    } else if (finding->kind == FindingKind::faster || finding->kind == FindingKind::more_accurate) {
      if (judged == nullptr || judged->outcome != Outcome::fail) improvements.push_back(finding);
    } else if (finding->kind == FindingKind::above_peak) {
      above_peak.push_back(finding);
    } else if (finding->kind == FindingKind::kernel_changed && judged != nullptr &&
               kernel_change(*judged).changed()) {
      // A failure's own text shows the kernels. Failures sort before notices, so all are known by now.
      if (!failure_of_case.contains(judged->id)) other_kernels.push_back(judged);
    } else if (finding->leaves_undecided()) {
      not_compared.push_back(finding);
    } else if (!finding->fails()) {
      (finding->can_fail() ? environmental : notices).push_back(finding);
    } else if (judge::is_loosening(finding->kind)) {
      loosened.push_back(finding);
    } else {
      const auto [entry, first] = failure_of_case.insert({finding->case_id, failures.size()});
      if (first) failures.push_back({judged, {}});
      failures[entry->second].findings.push_back(finding);
    }
  }
}

void Digest::sort_cases() {
  for (const CaseVerdict& judged : verdict.cases) {
    if (judged.outcome == Outcome::fail) continue;
    if (judged.head && judged.head->status == CaseStatus::skipped) {
      skipped.push_back(&judged);
    } else if (is_left_open(judged)) {
      undecided.push_back(&judged);
    } else {
      const auto is_shared = [](const Finding* one) { return one->environmental && !one->accepted; };
      (std::ranges::any_of(findings_of(judged.id), is_shared) ? already_failing : passing).push_back(&judged);
    }
  }
}

const CaseVerdict* Digest::find(std::string_view id) const {
  const auto found = cases_.find(id);
  return found == cases_.end() ? nullptr : found->second;
}

const Findings& Digest::findings_of(std::string_view id) const {
  static const Findings none;
  const auto found = findings_.find(id);
  return found == findings_.end() ? none : found->second;
}

bool Digest::has_finding(std::string_view id, FindingKind kind) const {
  return std::ranges::count(findings_of(id), kind, &Finding::kind) > 0;
}

bool Digest::is_slightly_slower(const CaseVerdict& judged) const {
  const SpeedJudgement& speed = judged.speed;
  if (speed.verdict == SpeedVerdict::slower || (judged.head && !judged.head->rules.checks.speed))
    return false;
  return has_finding(judged.id, FindingKind::slightly_slower) || speed.low > 1 + speed.threshold / 2 ||
         speed.ratio > 1 + speed.threshold;
}

Causes group_by_cause(const std::vector<Failure>& failures) {
  Causes groups;
  std::map<std::string, std::size_t> group_of_cause;
  for (const Failure& failure : failures) {
    const auto [entry, first] = group_of_cause.emplace(cause_of(failure), groups.size());
    if (first) groups.emplace_back();
    groups[entry->second].push_back(&failure);
  }
  return groups;
}

std::vector<Findings> group_alike(const Findings& findings) {
  using Text = std::string_view;
  std::map<std::tuple<FindingKind, Text, int, Text, Text, Text>, std::size_t> group_of_text;
  std::vector<Findings> groups;
  for (const Finding* f : findings) {
    const auto [entry, first] = group_of_text.insert(
        {{f->kind, f->file, f->line, f->message, f->evidence, f->reason}, groups.size()});
    if (first) groups.emplace_back();
    groups[entry->second].push_back(f);
  }
  return groups;
}

}  // namespace opgate::report
