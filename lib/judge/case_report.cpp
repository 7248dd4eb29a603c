#include "judge/case_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "explain/causes.h"
#include "judge/accept.h"
#include "judge/changes.h"
#include "judge/environment.h"
#include "judge/own_cases.h"
#include "judge/own_findings.h"
#include "judge/wording.h"
#include "stats/summary.h"
#include "support/lists.h"

namespace opgate::judge {
namespace {

bool is_about_correctness(const Finding& finding) {
  return !finding.notice &&
         has_trait(finding.kind, FindingTraits::wrong_answer | FindingTraits::worse_answer);
}

Finding speed_finding(const SpeedJudgement& judgement, Metric metric, const char* subject,
                      const std::optional<Estimate>& base_time) {
  const double ratio = judgement.ratio.value_or(1);
  const bool slower = judgement.verdict != SpeedVerdict::faster;
  // The time after follows from the ratio, which pairing gives more exactly than the sides' own summaries.
  const double before = base_time.value_or(Estimate{}).value;
  const std::string change = ratio >= 2     ? fmt::format("is {} as long", multiple(ratio))
                             : ratio <= 0.5 ? fmt::format("is {} shorter", multiple(1 / ratio))
                             : slower       ? fmt::format("rose {}", percent(ratio - 1))
                                            : fmt::format("fell {}", percent(1 - ratio));
  return {.kind = slower ? FindingKind::slower : FindingKind::faster,
          .message = fmt::format("{} {}, from {} to {}; the threshold is {}.", subject, change,
                                 duration(before), duration(before * ratio), percent(judgement.threshold)),
          .metric = metric,
          .before = before,
          .after = before * ratio,
          .size = ratio - 1};
}

std::optional<Estimate> time_of(const CaseResult& measured) {
  return measured.time_ns ? measured.time_ns : stats::summarise_time(measured.runs);
}

void add_speed(CaseReport& report, const CaseResult& base, const CaseResult& head,
               const SpeedContext& context, const char* subject = "The time") {
  const auto is_timed = [](const CaseResult& measured) { return measured.time_ns || !measured.runs.empty(); };
  report.speed = judge_speed(base, head, context);
  if (report.speed.verdict == SpeedVerdict::faster &&
      std::any_of(report.findings.begin(), report.findings.end(), is_about_correctness)) {
    report.speed.verdict = SpeedVerdict::undecided;
    report.speed.note = "The output is wrong or less accurate, so the speed-up does not count.";
    report.speed.remedy = "Fix the other findings first.";
  } else if (!head.rules.checks.speed) {
    append_sentence(report.speed.note, "The suite switches the speed check off.");
  } else if (report.speed.verdict == SpeedVerdict::undecided) {
    report.speed_open = is_timed(base) || !is_timed(head);
  } else if (report.speed.verdict != SpeedVerdict::same) {
    report.findings.push_back(speed_finding(report.speed, Metric::time_ns, subject, time_of(base)));
  } else if (report.speed.slightly_slower) {
    report.findings.push_back(speed_finding(report.speed, Metric::time_ns, subject, time_of(base)));
    report.findings.back().kind = FindingKind::slightly_slower;
  }
  report.speed.slightly_slower = false;
}

void add_call_time(CaseReport& report, const CaseResult& base, const CaseResult& head,
                   const SpeedContext& context) {
  if (!head.rules.checks.call_time) return;
  report.call_time = judge_call_time(base, head, context);
  if (!report.call_time) return;
  report.call_time->slightly_slower = false;
  const SpeedJudgement& call = *report.call_time;
  if (call.verdict == SpeedVerdict::slower) {
    report.findings.push_back(speed_finding(call, Metric::call_ns, "The call time on the host",
                                            stats::summarise_call_time(base.runs)));
  }
  // A busy host blurs call times, so doubt about them holds a case up only where they look slower.
  report.call_time_open = call.verdict == SpeedVerdict::undecided && call.ratio > 1 + call.threshold;
}

double accepted_since_base(FindingKind kind, const CaseResult& head, const SpeedContext& context) {
  return context.mode == Mode::stored ? accepted_level(context.merged_acceptances, kind, head.id) : 0;
}

void add_drift(CaseReport& report, const CaseResult& base, const CaseResult& head,
               const SpeedContext& context) {
  if (!head.rules.checks.drift) return;
  if (auto drift = error_drift(base, head, accepted_since_base(FindingKind::less_accurate, head, context)))
    report.findings.push_back(std::move(*drift));
}

void add_changes(CaseReport& report, const CaseResult& base, const CaseResult& head,
                 const SpeedContext& context) {
  // An error counts finite elements alone, so one that leaves the others out says nothing.
  const bool finite = std::ranges::none_of(head.faults, [](const Fault& fault) {
    return fault.kind == FindingKind::non_finite && fault.probe.empty();
  });
  if (finite) add_drift(report, base, head, context);
  if (!head.rules.checks.memory) return;
  if (auto growth = memory_growth(base, head, accepted_since_base(FindingKind::more_memory, head, context)))
    report.findings.push_back(std::move(*growth));
}

void add_kernel_change(CaseReport& report, const CaseResult& base, const CaseResult& head) {
  std::optional<Finding> change = kernel_change(base, head);
  if (!change) return;
  for (Finding& finding : report.findings) {
    if (is_failure(finding.kind)) finding.evidence = change->message;
  }
  report.findings.push_back(std::move(*change));
}

/// Wrong code is often quick, so mending it is no slowdown. That takes wrong values on the inputs that are
/// timed, under either side's limits: a fault on a probe or beside the output says nothing about the time.
std::optional<FindingKind> wrong_on_own_inputs(const CaseResult& measured, const Rules& other_rules) {
  for (const Fault& fault : measured.faults) {
    if (fault.kind == FindingKind::non_finite && fault.probe.empty()) return fault.kind;
  }
  const auto is_wrong = [&](const OutputError& error) {
    return error.probe.empty() && is_over_limit(error, measured.rules) && is_over_limit(error, other_rules);
  };
  if (measured.accuracy && std::ranges::any_of(measured.accuracy->outputs, is_wrong))
    return FindingKind::over_tolerance;
  return std::nullopt;
}

/// A base with a few wrong elements, or too little precision, has done the work. Mending it may cost time,
/// but more than as much again needs a reason.
void add_price_of_mending(CaseReport& report, const CaseResult& base, const CaseResult& head,
                          const SpeedContext& context) {
  const auto is_nearly_right = [](const OutputError& error) {
    return !error.probe.empty() || (error.rel_l2.value <= 0.1 && error.unwritten <= error.elements / 100);
  };
  if (!head.rules.checks.speed || !base.accuracy ||
      !std::ranges::all_of(base.accuracy->outputs, is_nearly_right))
    return;
  SpeedJudgement speed = judge_speed(base, head, context);
  if (!(speed.low.value_or(speed.ratio.value_or(1)) > 2)) return;
  speed.verdict = SpeedVerdict::slower;
  speed.threshold = 1;
  speed.note =
      "The base's results are slightly wrong, so the fix may take up to twice the time, but no more.";
  report.speed = speed;
  report.findings.back() = speed_finding(speed, Metric::time_ns, "The time", time_of(base));
}

/// Why there is nothing in the base to go by; empty where there is.
std::string why_new(const CaseResult* base, const CaseResult& head) {
  if (base == nullptr) return "The case is new";
  if (base->status == CaseStatus::skipped)
    return base->message.empty() ? "The base skipped this case"
                                 : fmt::format("The base skipped this case ({})", base->message);
  const std::optional<FindingKind> wrong = wrong_on_own_inputs(*base, head.rules);
  if (!wrong || base->status != CaseStatus::ok || has_wrong_output(head)) return {};
  return fmt::format("The case is broken in the base ({})", name_of(*wrong));
}

void note_other_inputs(CaseReport& report, const CaseResult& base, const CaseResult& head) {
  if (!base.accuracy || !head.accuracy) return;
  for (const OutputError& after : head.accuracy->outputs) {
    const auto before = std::ranges::find(base.accuracy->outputs, after.output, &OutputError::output);
    if (before == base.accuracy->outputs.end() || !has_other_inputs(*before, after)) continue;
    report.findings.push_back(
        {.kind = FindingKind::new_case,
         .message = fmt::format("The inputs of {} have changed, so {}.", after.output,
                                is_another_draw(*before, after) ? "only a large rise in its error would show"
                                                                : "it is held to its tolerance alone"),
         .metric = Metric::inputs});
    return;
  }
}

void add_test_speed(CaseReport& report, const CaseResult& base, const CaseResult& head,
                    const SpeedContext& context) {
  if (base.runs.empty() || head.runs.empty() || context.mode != Mode::paired) {
    report.speed.note = "A test is timed only in a paired run, and where its kernels have changed.";
    return;
  }
  const std::size_t known = report.findings.size();
  add_speed(report, base, head, context, "The time of the kernels that changed");
  report.speed_open = report.speed_open && head.rules.checks.test_speed;
  if (report.findings.size() > known) report.findings.back().notice = !head.rules.checks.test_speed;
}

Finding output_notice(double change) {
  return {.kind = FindingKind::output_changed,
          .message =
              std::isfinite(change)
                  ? fmt::format("The returned values differ from the base's, by about {:.2g} of their norm.",
                                change)
                  : "The returned values differ from the base's in their shape, or in which are finite.",
          .metric = Metric::rel_l2,
          .size = change,
          .notice = true};
}

void add_causes(CaseReport& report, const CaseResult& base, const CaseResult& head) {
  using enum FindingKind;
  bool error_is_told = false;
  for (Finding& finding : report.findings) {
    if (finding.kind == slower) finding.causes = explain::causes_of_slowdown(base, head, finding);
    const bool of_error =
        contains(std::array{over_tolerance, less_accurate, output_changed, error_changed}, finding.kind);
    if (of_error && !finding.environmental && !std::exchange(error_is_told, true))
      finding.causes = explain::causes_of_error(base, head);
  }
}

/// A test that fails alike on both sides is not the change's doing.
void excuse_shared_failures(CaseReport& report, const CaseResult& base, const CaseResult& head) {
  // The rest of a message may hold a path or an address.
  const auto exception_of = [](const CaseResult& one) {
    return one.message.substr(0, one.message.find_first_of(": "));
  };
  if (head.status == CaseStatus::crashed &&
      (exception_of(base) != exception_of(head) || fails_elsewhere(base, head)))
    return;
  for (const Finding& old : own_findings(base)) {
    for (Finding& finding : report.findings)
      finding.environmental = finding.environmental || is_shared(old, finding);
  }
}

}  // namespace

Finding base_crashed(const CaseResult& base) {
  const char* what = base.status == CaseStatus::timed_out ? "timed out" : "crashed";
  return {.kind = FindingKind::base_crashed,
          .case_id = base.id,
          .message = with_cause(fmt::format("The case was not compared, since it {} in the base", what),
                                base.message)};
}

CaseReport report_alone(const CaseResult& head) {
  CaseReport report{.findings = own_findings(head)};
  report.speed.note = head.status == CaseStatus::ok        ? "There is no base to compare with."
                      : head.status == CaseStatus::skipped ? with_cause("The case is skipped", head.message)
                                                           : "The case did not finish.";
  return report;
}

CaseReport report_against(const CaseResult* base, const CaseResult& head, const SpeedContext& context) {
  CaseReport report = report_alone(head);
  if (head.is_test() && base != nullptr) excuse_shared_failures(report, *base, head);
  if (head.status == CaseStatus::skipped && base != nullptr && base->status != CaseStatus::skipped) {
    report.findings.push_back(
        {.kind = FindingKind::missing,
         .message = with_cause("The base ran this case and the head skips it", head.message)});
  } else if (head.is_test() && base != nullptr && base->status == CaseStatus::crashed &&
             head.status == CaseStatus::crashed) {
    // The comparisons ahead of the failure that both sides share still count.
    add_drift(report, *base, head, context);
  } else if (head.status == CaseStatus::ok) {
    if (const std::string why = why_new(base, head); !why.empty()) {
      report.speed.note = why + ", so only its tolerances are checked.";
      report.findings.push_back({.kind = FindingKind::new_case, .message = report.speed.note});
      if (base != nullptr && base->status == CaseStatus::ok && !head.is_test())
        add_price_of_mending(report, *base, head, context);
    } else if (base->status != CaseStatus::ok) {
      report.findings.push_back(base_crashed(*base));
      report.speed.note = report.findings.back().message;
    } else if (head.is_test()) {
      add_changes(report, *base, head, context);
      note_other_inputs(report, *base, head);
      add_test_speed(report, *base, head, context);
    } else {
      add_changes(report, *base, head, context);
      add_speed(report, *base, head, context);
      add_call_time(report, *base, head, context);
      add_kernel_change(report, *base, head);
      if (head.output_change && context.mode == Mode::paired)
        report.findings.push_back(output_notice(*head.output_change));
    }
  }
  for (Finding& finding : report.findings) finding.case_id = head.id;
  if (base != nullptr) add_causes(report, *base, head);
  return report;
}

CaseReport report_absent(const CaseResult& base, const RunInfo& head) {
  if (!head.complete) {
    return {.speed = {.note = "The run was interrupted before it measured this case.",
                      .remedy = "Run it again to its end."},
            .speed_open = true};
  }
  const char* message = base.id == program_of(base.id) ? "The base runs this program and the head does not."
                                                       : "The base has this case and the head does not.";
  return {.speed = {.note = message},
          .findings = {{.kind = FindingKind::missing, .case_id = base.id, .message = message}}};
}

}  // namespace opgate::judge
