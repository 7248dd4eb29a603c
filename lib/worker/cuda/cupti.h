// CUPTI's activity records, by dlopen. A process can have one consumer of them, so there is one of these.
#pragma once

#include "worker/activity.h"

namespace opgate::worker {

struct Trace {
  std::vector<Activity> activities;
  std::vector<std::pair<std::uint64_t, std::int64_t>>
      memory_changes;  ///< when, and bytes gained or given back
  bool whole = true;   ///< false where records were dropped
};

/// Starts recording. An Error says why it is refused.
void start_cupti();
/// The records since the last call. The device must be idle, since this does not wait for it.
Trace take_trace();
/// Whether allocations are recorded too. False where that is refused.
bool trace_memory(bool on);

}  // namespace opgate::worker
