// What a result says of the machine and the checkouts.
#pragma once

#include "sources/providers/worker_group.h"

namespace opgate::sources {

/// What is known of a side's run before any case is measured.
RunInfo begin_info(Worker& worker, const Selection& selection);

/// What the machine refused, and what that costs.
std::vector<std::string> fallback_notes(const Unavailable& unavailable, Timer timer, bool has_base);
void note_checkout(const Checkout& checkout, RunInfo& info);

/// Raises the device's peak to this case's rate, where it is a product that is large enough to show it.
void note_peak_flops(const CaseResult& measured, Device& device);
/// The best rate of a large copy on the device, which is the yardstick for bandwidth. Nothing where there is
/// no room.
std::optional<double> time_copy(WorkerGroup& group);

}  // namespace opgate::sources
