// A project's own tests carry their limits in code, so those are compared through what the runs recorded.
#include <fmt/format.h>

#include "audit/case_pair.h"
#include "judge/own_cases.h"
#include "support/lists.h"
#include "text/units.h"

namespace opgate::audit {
namespace {

/// A tolerance may be worked out from the outputs, which then move it a little.
constexpr double tolerance_rounding = 1e-3;

/// Whether atol fell by more than a higher rtol adds for an element of ten times the usual size.
bool is_paid_for_by_atol(const std::map<std::string, double>& old, const TestComparison& now) {
  for (const char* name : {"rtol", "atol"}) {
    if (!old.contains(name) || !now.tolerance.contains(name) || now.norms.empty()) return false;
  }
  const double large = 10 * std::ranges::max(now.norms) / std::sqrt(static_cast<double>(now.size));
  const double added = (now.tolerance.at("rtol") - old.at("rtol")) * large;
  return added > 0 && added <= old.at("atol") - now.tolerance.at("atol");
}

void add_tolerance_changes(const OutputError& before, const OutputError& after, LimitChanges& changes) {
  const TestComparison& now = after.comparison.value();
  const std::map<std::string, double>& old = before.comparison.value().tolerance;
  const auto add = [&](const std::string& name, double was, std::optional<double> is) {
    LimitChange& change =
        changes.emplace_back(figure_change(FindingKind::tolerance_loosened, Metric::none, was, is));
    change.finding.variable = name;
    change.finding.file = now.file;
    change.finding.line = now.line;
    change.finding.message = fmt::format("The {} of {} was {}.", name, after.output,
                                         is ? prose::how_it_moved(was, *is) : "dropped");
    change.finding.evidence =
        fmt::format("The rel_l2 error was {}, and is {}.", prose::figure(before.rel_l2.value),
                    prose::figure(after.rel_l2.value));
  };
  for (const auto& [name, was] : old) {
    const auto is = now.tolerance.find(name);
    if (name == "rtol" && is_paid_for_by_atol(old, now)) continue;
    if (is == now.tolerance.end()) {
      add(name, was, std::nullopt);
    } else if (std::abs(is->second - was) > tolerance_rounding * std::abs(was)) {
      add(name, was, is->second);
    }
  }
}

/// How a comparison has come to check less than it did; empty where it has not.
std::string loss_of_reach(const OutputError& before, const OutputError& after) {
  const TestComparison& was = before.comparison.value();
  const TestComparison& is = after.comparison.value();
  if (is.ignored && !was.ignored) return "can no longer fail the test";
  if (is.zeros_pass && !was.zeros_pass && judge::has_other_inputs(before, after))
    return "now has values so small that an output of zeros would pass";
  // Where both sides have an rtol and an atol, their rise is the finding.
  if (is.zeros_pass && !was.tolerance.contains("rtol") && !was.tolerance.contains("atol"))
    return "has replaced another comparison, and an output of zeros would pass it";
  if (2 * is.size < was.size) return fmt::format("has {} elements, and had {}", is.size, was.size);
  // NaN equals NaN in many comparisons. Where a mask is drawn at random, its share may move a little.
  const double share =
      static_cast<double>(was.non_finite) / static_cast<double>(std::max<std::int64_t>(was.size, 1));
  if (static_cast<double>(is.non_finite) >
      std::min(1.5 * share, (1 + share) / 2) * static_cast<double>(is.size))
    return fmt::format("has {} elements that are NaN or infinite, and had {}", is.non_finite, was.non_finite);
  // A kernel that has become exact leaves its reference as it was.
  const bool both_moved = was.norms.size() == 2 && is.norms.size() == 2 && is.norms[0] != was.norms[0] &&
                          is.norms[1] != was.norms[1];
  const bool reference_narrowed = was.dtypes != is.dtypes;
  if (before.max_abs > 0 && after.max_abs == 0 && is.size >= 32 && (both_moved || reference_narrowed))
    return "seems to compare a value with itself: its error is now 0, and its reference has changed";
  return {};
}

/// `in_new_tests` has the comparisons to which one may have moved.
LimitChanges comparison_changes(const CaseResult& before, const CaseResult& after,
                                const std::vector<const OutputError*>& in_new_tests) {
  LimitChanges changes;
  if (!before.accuracy || !after.accuracy) return changes;
  for (const OutputError& output : before.accuracy->outputs) {
    const OutputError* now = same_output(after, output);
    for (const OutputError* moved : in_new_tests) {
      if (now == nullptr && moved->output == output.output.substr(0, output.output.rfind(" #")) &&
          moved->dtype == output.dtype)
        now = moved;
    }
    if (now != nullptr && output.comparison && now->comparison) {
      add_tolerance_changes(output, *now, changes);
      if (const std::string loss = loss_of_reach(output, *now); !loss.empty())
        changes.push_back(check_change(true, Metric::reference, fmt::format("{} {}.", now->output, loss)));
    }
    // A test that fails stops early, and fails for that.
    if (now != nullptr || !after.message.empty()) continue;
    changes.push_back(
        check_change(true, Metric::output, fmt::format("The test no longer reaches {}.", output.output)));
    if (output.comparison && !output.comparison->helper_file.empty())
      changes.back().finding.evidence = "If the helper was renamed, name it with --compare.";
  }
  return changes;
}

/// The suite's tables do not list these cases, so the results say which there are.
void add_own_case_changes(const Comparison& comparison, const Record& base, const Record& head,
                          const std::string& baseline, LimitChanges& changes) {
  const auto is_own = [](const CaseResult& one) { return origin_of(one.id) != Origin::provider; };
  if (std::ranges::none_of(head.result().cases, is_own)) return;
  // Flags change a run's digest. Without them, a base that has no suite has had no rules to loosen.
  const bool adopts_gate =
      !comparison.base.has_suite() && head.result().info.suite.digest == comparison.head.suite.digest;
  Result followed = base.result();
  for (CaseResult& measured : followed.cases) {
    if (head.find(measured.id) == nullptr)
      measured.id = suite::current_id(comparison.head.suite.renamed, measured.id);
  }
  judge::follow_own_cases(followed, head.result());
  std::map<std::string, std::string> old_ids;
  for (std::size_t i = 0; i < followed.cases.size(); ++i)
    old_ids[followed.cases[i].id] = base.result().cases[i].id;
  std::map<std::string, std::vector<const OutputError*>> in_new_tests;  // by file
  for (const CaseResult& added : head.result().cases) {
    if (old_ids.contains(added.id) || !added.accuracy) continue;
    for (const OutputError& output : added.accuracy->outputs)
      in_new_tests[added.id.substr(0, added.id.find("::"))].push_back(&output);
  }
  for (const CaseResult& before : followed.cases) {
    const CaseResult* after = head.find(before.id);
    if (!is_own(before) || after == nullptr) continue;
    LimitChanges of_case =
        comparison_changes(before, *after, in_new_tests[before.id.substr(0, before.id.find("::"))]);
    for (LimitChange& change : of_case) change.baseline = baseline;
    if (!adopts_gate) {
      const Case in_base = suite::own_case(comparison.base.suite, old_ids[before.id]);
      const Case in_head = suite::own_case(comparison.head.suite, before.id);
      const CasePair pair{in_base, in_head, after->timer == Timer::host ? DeviceKind::cpu : head.kind()};
      append(of_case, tolerance_changes(pair));
      append(of_case, rule_changes(pair));
    }
    for (LimitChange& change : of_case) change.finding.case_id = before.id;
    append(changes, of_case);
  }
}

}  // namespace

LimitChanges own_case_changes(const Comparison& comparison) {
  LimitChanges changes;
  const std::string here =
      comparison.head_run ? device_slug(comparison.head_run->result().info.environment.device) : "";
  if (comparison.base_run && comparison.head_run)
    add_own_case_changes(comparison, *comparison.base_run, *comparison.head_run, "", changes);
  for (const auto& [name, before] : comparison.base.baselines) {
    const auto after = comparison.head.baselines.find(name);
    if (comparison.head_run && name == here) {
      if (!comparison.base_run) add_own_case_changes(comparison, before, *comparison.head_run, name, changes);
    } else if (after != comparison.head.baselines.end() && comparison.covers(before.kind())) {
      add_own_case_changes(comparison, before, after->second, name, changes);
    }
  }
  return changes;
}

}  // namespace opgate::audit
