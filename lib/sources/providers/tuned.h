// The implementation `tuned`.
#pragma once

#include "model/tuning.h"
#include "sources/target.h"

namespace opgate::sources {

/// tuning/<device model>.json, beside the suite.
fs::path tuning_file(const suite::Location& location, const Device& device);

/// The implementations that can run a problem, the library's first.
std::vector<const ImplementationInfo*> implementations_for(const Problem& problem, const Catalog& catalog,
                                                           DeviceKind device);

/// The table's choice for the problem or, where it has none that can run, the library's own.
TuningChoice present_choice(const Problem& problem, const Tuning& tuning, const Catalog& catalog,
                            DeviceKind device);

}  // namespace opgate::sources
