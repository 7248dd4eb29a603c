#include "judge/outcome.h"

#include <fmt/format.h>

#include <algorithm>

namespace opgate::judge {
namespace {

/// A few tests that crash on both sides do not hold a change up. A whole file or most tests do, since the
/// machine then lacks a GPU or a package, and the code was never run.
std::optional<std::string> gap_in_tests(const Verdict& verdict) {
  std::size_t broken = 0;
  std::size_t tests = 0;
  for (const CaseVerdict& one : verdict.cases) {
    if (!one.head || !one.head->is_test() || one.head->status == CaseStatus::skipped) continue;
    ++tests;
    if (one.head->status == CaseStatus::ok || one.outcome != Outcome::pass) continue;
    if (one.id.find("::") == std::string::npos) {
      return fmt::format(
          "{} cannot be collected on either side, so the run cannot pass. Install what it "
          "imports, or leave it out with pytest's --ignore.",
          one.id);
    }
    ++broken;
  }
  if (2 * broken <= tests) return std::nullopt;
  return fmt::format(
      "{} of {} tests crash on both sides, so the run cannot pass. Give them the GPU or the "
      "packages that they need, or deselect them.",
      broken, tests);
}

}  // namespace

std::vector<std::string> gaps_in(const Verdict& verdict) {
  if (!is_measured(verdict.mode)) return {};
  if (!verdict.head.complete) return {"The run is incomplete, so it cannot pass. Run it again to its end."};
  std::vector<std::string> gaps;
  if (verdict.base && !verdict.base->complete) {
    gaps.emplace_back(
        "The base's run is incomplete, so nothing can pass against it. Run it again to its end.");
  }
  // A crash that is put down to the environment fails nothing, and has measured nothing either.
  const auto ran = [](const CaseVerdict& one) {
    if (!one.head || one.head->status == CaseStatus::skipped) return false;
    return one.head->status == CaseStatus::ok || one.outcome == Outcome::fail;
  };
  if (std::optional<std::string> gap = gap_in_tests(verdict)) {
    gaps.push_back(std::move(*gap));
  } else if (std::none_of(verdict.cases.begin(), verdict.cases.end(), ran)) {
    gaps.emplace_back(
        "No case was measured, so the run cannot pass. Check the filters, the tags and the cases that did "
        "not run.");
  }
  return gaps;
}

Outcome outcome_of(const Verdict& verdict) {
  const auto fails = [](const Finding& finding) { return finding.fails(); };
  if (std::any_of(verdict.findings.begin(), verdict.findings.end(), fails)) return Outcome::fail;
  const auto is_open = [](const CaseVerdict& one) { return one.outcome == Outcome::undecided; };
  const bool open =
      !gaps_in(verdict).empty() || std::any_of(verdict.cases.begin(), verdict.cases.end(), is_open);
  return open ? Outcome::undecided : Outcome::pass;
}

}  // namespace opgate::judge
