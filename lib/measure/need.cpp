#include "measure/need.h"

#include <algorithm>

#include "judge/own_findings.h"

namespace opgate::measure {
namespace {

/// A finding that can be accepted, or be put down to the environment, leaves the verdict to the speed.
bool speed_may_matter(const CaseResult& side) {
  if (side.status != CaseStatus::ok || side.runs.empty()) return false;
  return std::ranges::all_of(judge::own_findings(side),
                             [](const Finding& finding) { return is_acceptable(finding.kind); });
}

/// Against a stored result the judge leaves disturbed processes out.
bool is_confirmed(const CaseResult& head, Mode mode) {
  return std::ranges::count_if(
             head.runs, [&](const Run& run) { return mode == Mode::paired || run.disturbance.empty(); }) >= 2;
}

Need need_of_time(const SpeedJudgement& speed, Mode mode) {
  const bool paired = mode == Mode::paired;
  if (speed.verdict == SpeedVerdict::slower || (speed.verdict == SpeedVerdict::faster && paired))
    return Need::confirmation;
  const bool is_open = speed.verdict == SpeedVerdict::undecided && speed.ratio;
  const bool looks_faster = paired && speed.high && *speed.high * (1 + 2 * speed.threshold) < 1;
  return is_open || looks_faster ? Need::more_samples : Need::nothing;
}

Need need_of_call_time(const std::optional<SpeedJudgement>& call) {
  if (call && call->verdict == SpeedVerdict::slower) return Need::confirmation;
  const bool is_close = call && call->verdict == SpeedVerdict::undecided && call->ratio > 1 + call->threshold;
  return is_close ? Need::more_samples : Need::nothing;
}

}  // namespace

Need need_between(const CaseResult& base, const CaseResult& head, const judge::SpeedContext& context) {
  if (!speed_may_matter(base) || !speed_may_matter(head)) return Need::nothing;
  Need need = Need::nothing;
  if (head.rules.checks.speed) need = need_of_time(judge::judge_speed(base, head, context), context.mode);
  if (head.rules.checks.call_time)
    need = std::max(need, need_of_call_time(judge::judge_call_time(base, head, context)));
  return need == Need::confirmation && is_confirmed(head, context.mode) ? Need::nothing : need;
}

}  // namespace opgate::measure
