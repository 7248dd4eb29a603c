// Small results for the judge's tests.
#pragma once

#include <gmock/gmock.h>

#include "judge/judge.h"
#include "judge/speed.h"

namespace opgate::judge {

using Kinds = std::vector<FindingKind>;
using ProcessRun = opgate::Run;  // inside a test, Run is GoogleTest's
using testing::HasSubstr;

/// Blocks of five samples that wobble by `noise` about `time_ns`, in a pattern that `phase` shifts.
inline ProcessRun steady_run(std::int64_t index, double time_ns, int blocks = 20, double noise = 0.001,
                             int phase = 0) {
  ProcessRun run{.index = index};
  for (int block = 0; block < blocks; ++block) {
    const double time = time_ns * (1 + noise * ((block * (3 + phase) + phase) % 7 - 3) / 3);
    run.blocks.push_back({block, std::vector(5, time), 5000});
  }
  return run;
}

/// One run for each time.
inline CaseResult timed_case(const std::vector<double>& times_ns, std::string id = "sum/mine/f32/n=8") {
  CaseResult measured{.id = std::move(id)};
  for (const double time : times_ns) measured.runs.push_back(steady_run(std::ssize(measured.runs), time));
  return measured;
}

/// Its default limits are 1e-3 and 1, and its floor 1e-6.
inline CaseResult case_with_error(double rel_l2, double time_ns = 1e5) {
  CaseResult measured = timed_case({time_ns});
  measured.accuracy = Accuracy{{{.output = "out",
                                 .rel_l2 = {rel_l2, rel_l2 * 0.95, rel_l2 * 1.05},
                                 .scaled = 0.1,
                                 .floor = 1e-6,
                                 .defaults = {1e-3, 1}}}};
  return measured;
}

inline Result on_gpu(std::vector<CaseResult> cases) {
  Result result{.cases = std::move(cases)};
  result.info.environment = {
      .device = {DeviceKind::cuda, "H100"}, .timer = Timer::cupti, .versions = {{"cublas", "12.4"}}};
  return result;
}

inline SpeedContext gpu_context(Mode mode, std::size_t cases = 10) {
  return speed_context(on_gpu({}).info, on_gpu({}).info, mode, cases);
}

inline Verdict judge_one(CaseResult base, CaseResult head, const Policy& policy = {}) {
  const Result before = on_gpu({std::move(base)});
  return judge(&before, on_gpu({std::move(head)}), policy);
}

inline Kinds kinds_of(const std::vector<Finding>& findings) {
  Kinds kinds;
  for (const Finding& finding : findings) kinds.push_back(finding.kind);
  return kinds;
}

}  // namespace opgate::judge
