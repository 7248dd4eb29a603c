// Two results and a policy in, findings and a verdict out. Nothing here reads or writes a file.
#pragma once

#include "judge/accept.h"
#include "judge/environment.h"
#include "judge/operators.h"
#include "judge/outcome.h"
#include "judge/own_findings.h"
#include "judge/policy.h"

namespace opgate::judge {

/// Without a base, each case is held to its own limits alone. In Mode::audit the cases are not judged, and
/// the policy's findings make the verdict. Results from two device models are an Error.
Verdict judge(const Result* base, const Result& head, const Policy& policy);

/// Whether a fault of the head's code passes by an acceptance of an earlier change. Against a stored baseline
/// only `Policy::base_code` can show that it is the fault that was accepted.
bool leans_on_merged_acceptances(const Verdict& verdict, const Policy& policy);

}  // namespace opgate::judge
