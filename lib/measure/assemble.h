// From a session's entries to its results.
#pragma once

#include "measure/schedule.h"

namespace opgate::measure {

/// What is known of a side's run before any case is measured.
RunInfo begin_info(const Session::State& state, Member& member, const Selection& selection);

/// Adds the cases that are finished, and what was learnt of the machine on the way.
void finish_result(Session::State& state, const std::vector<Entry>& entries, bool base_side, Result& result);

/// The best rate of a large copy on the device, which is the yardstick for bandwidth. Nothing where there is
/// no room.
std::optional<double> time_copy(Crew& crew);

}  // namespace opgate::measure
