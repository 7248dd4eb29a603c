// Keeps a working tree from being measured with binaries that are older than its sources.
#pragma once

#include <functional>
#include <set>

#include "measure/checkout.h"

namespace opgate::measure {

struct BuildOptions {
  DeviceKind device = DeviceKind::cpu;
  bool allowed = true;                           ///< false under --no-build
  std::function<void(const std::string&)> tell;  ///< says that a build starts
};

/// Runs the suite's `build` where a file that it may read has changed since the last build. Where it cannot be
/// run, the checkout is marked so that refuse_stale_libraries looks at what its workers load.
void bring_up_to_date(Checkout& checkout, const BuildOptions& options);

/// An Error where a source is newer than `loaded`, the providers and libraries that a worker has taken from a
/// checkout that opgate could not build.
void refuse_stale_libraries(const Checkout& checkout, const std::set<fs::path>& loaded);

}  // namespace opgate::measure
