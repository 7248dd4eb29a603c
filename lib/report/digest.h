// A verdict sorted into what a reader wants to know, in the order in which every format tells it.
#pragma once

#include "model/verdict.h"

namespace opgate::report {

using Findings = std::vector<const Finding*>;
using Cases = std::vector<const CaseVerdict*>;

/// One case's failing findings, worst first.
struct Failure {
  const CaseVerdict* judged = nullptr;  ///< null for a finding about no measured case
  Findings findings;
  [[nodiscard]] const Finding& worst() const { return *findings.front(); }
};

/// It points into the verdict. Every list is worst, or largest, first.
struct Digest {
  explicit Digest(const Verdict& source);

  const Verdict& verdict;
  Findings failing;      ///< all that fail: `loosened`, and those of `failures`
  Findings environment;  ///< what changed in it
  Findings loosened;     ///< limits, checks and baselines that were weakened without an acceptance
  Findings accepted;
  std::vector<Failure> failures;
  Findings not_compared;   ///< each leaves its case undecided
  Findings environmental;  ///< would fail, but the base shares them
  Findings improvements;   ///< not of a failing case, which may have got faster by getting wrong
  Findings above_peak;     ///< measurements that cannot be right
  Cases other_kernels;     ///< that run other kernels than before, and do not fail
  Findings notices;        ///< the rest
  Cases undecided;         ///< also those that the suite lets pass
  Cases skipped;
  Cases already_failing;  ///< all that is wrong with them is `environmental`
  Cases passing;

  /// Null where the verdict has no such case.
  [[nodiscard]] const CaseVerdict* find(std::string_view id) const;
  [[nodiscard]] const Findings& findings_of(std::string_view id) const;
  [[nodiscard]] bool has_finding(std::string_view id, FindingKind kind) const;
  /// Under its threshold, or not certainly over it. Such a case may have no finding.
  [[nodiscard]] bool is_slightly_slower(const CaseVerdict& judged) const;

 private:
  void sort_findings();
  void sort_cases();
  std::map<std::string_view, const CaseVerdict*> cases_;
  std::map<std::string_view, Findings> findings_;
};

/// Failures with one cause: the same kind of finding in one implementation, or the same crash anywhere.
/// They keep their order.
using Causes = std::vector<std::vector<const Failure*>>;
Causes group_by_cause(const std::vector<Failure>& failures);

/// Findings that differ in their case alone, as when one line of the suite loosens fifty cases.
std::vector<Findings> group_alike(const Findings& findings);

}  // namespace opgate::report
