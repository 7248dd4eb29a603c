// The worker's own kernels. Their names start with `opgate_`, by which the timer knows them.
#pragma once

#include "worker/loops.h"

namespace opgate::worker {

/// All run on the legacy default stream.
const Loops& cuda_loops();
/// The kernel `opgate_flush`: reads the span, which pushes all else out of the cache. A sample starts after
/// it.
void launch_flush(Span span);
/// The kernel `opgate_mark`, which does nothing. A sample ends before it.
void launch_mark();
/// Loops::copy on a cudaStream_t.
void launch_copy(Span to, const char* from, void* stream);

}  // namespace opgate::worker
