// The accuracy checks of a visit: which inputs each side gets, and what is made of its errors.
#pragma once

#include "measure/visit.h"

namespace opgate::measure {

/// Runs every seed and probe, and ends on seed 0, which stays in place for the timing. Gives the first trial
/// on which the last seat went wrong, or else seed 0.
protocol::Trial check_accuracy(Visit& visit);

/// For a later visit, which needs seed 0 alone.
void check_first_seed(Visit& visit);

/// Changes the inputs once more after the timing, which shows a result that was cached in the meantime.
void check_after_timing(Visit& visit);

/// The referee of a pair uses the base's definition of the operator, so a limit or a reference that the head
/// has changed would not show. This puts the head's own into its result, and runs the probes that it adds.
void record_own_definition(Visit& visit, Seat& head);

}  // namespace opgate::measure
