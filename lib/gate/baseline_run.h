// The run that a baseline is made from: measured here, or taken from another machine's result.
#pragma once

#include "measure/session.h"

namespace opgate::gate {

/// Measures disturbed cases again, unless they are allowed. Throws Interrupted after Ctrl-C.
Result measure_for_baseline(measure::Session& session, const Selection& selection, bool allow_disturbed,
                            const std::function<void(const std::string&)>& tell);

/// The wanted cases of a result file. An Error where it is interrupted, of another suite, or not from
/// `device`.
Result take_for_baseline(const std::string& file, const suite::Suite& suite, std::optional<DeviceKind> device,
                         const Selection& wanted);

/// An Error where neighbours or throttling left a case too few quiet runs.
void refuse_disturbed(const Result& run);

}  // namespace opgate::gate
