// The accuracy checks of a run: which inputs each side gets, and what is made of its errors.
#pragma once

#include "sources/providers/staged_case.h"

namespace opgate::sources {

/// Runs every seed and probe, and ends on seed 0, which stays in place for the timing. Gives the first trial
/// on which the last side went wrong, or else seed 0.
protocol::Trial check_accuracy(StagedCase& staged);

/// For a later run, which needs seed 0 alone.
void check_first_seed(StagedCase& staged);

/// Changes the inputs once more after the timing, which shows a result that was cached in the meantime.
void check_after_timing(StagedCase& staged);

/// The referee of a pair uses the base's definition of the operator, so a limit or a reference that the head
/// has changed would not show. This puts the head's own into its result, and runs the probes that it adds.
void record_own_definition(StagedCase& staged, SideRun& head);

}  // namespace opgate::sources
