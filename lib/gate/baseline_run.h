// The run that a baseline is made from: measured here, or taken from another machine's result.
#pragma once

#include "baseline/update.h"
#include "sources/suite_run.h"

namespace opgate::gate {

/// Measures disturbed cases again, unless they are allowed. Throws Interrupted after Ctrl-C.
Result measure_for_baseline(sources::SuiteRun& suite_run, const Selection& selection, bool allow_disturbed,
                            const std::function<void(const std::string&)>& tell);

/// The wanted cases of a result file. An Error where it is interrupted, of another suite, or not from
/// `device`.
Result take_for_baseline(const std::string& file, const suite::Suite& suite, std::optional<DeviceKind> device,
                         const Selection& wanted);

struct BaselineUpdate {
  Verdict verdict;                     ///< on the run, against its own limits
  std::unique_ptr<const Result> old;   ///< on the heap, since `cases` points into both
  std::unique_ptr<const Result> next;  ///< null where the verdict is no pass
  fs::path file;
  std::vector<baseline::CaseUpdate> cases;
  std::vector<std::string> environment_changes;
};

/// What the run would make of its device's baseline. An Error where a case has too few undisturbed runs.
BaselineUpdate plan_update(Result run, const suite::Location& location, const suite::Suite& suite,
                           bool allow_disturbed, const std::string& command,
                           const std::function<void(const std::string&)>& tell);

}  // namespace opgate::gate
