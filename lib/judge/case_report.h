// One case, judged before any acceptance.
#pragma once

#include "judge/speed.h"

namespace opgate::judge {

struct CaseReport {
  SpeedJudgement speed;
  std::optional<SpeedJudgement> call_time;
  std::vector<Finding> findings;
  bool speed_open = false;  ///< the speed had to be judged, and is undecided
  bool call_time_open = false;
};

/// For a case that did not run to its end in the base.
Finding base_crashed(const CaseResult& base);

/// Where there is no base at all.
CaseReport report_alone(const CaseResult& head);
/// `base` is null for a case that the base lacks.
CaseReport report_against(const CaseResult* base, const CaseResult& head, const SpeedContext& context);
/// For a case that the base has and the head lacks.
CaseReport report_absent(const CaseResult& base, const RunInfo& head);

}  // namespace opgate::judge
