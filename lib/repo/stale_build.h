// Keeps a working tree from being measured with binaries that are older than its sources.
#pragma once

#include <functional>
#include <set>

#include "repo/checkout.h"

namespace opgate::repo {

struct BuildOptions {
  DeviceKind device = DeviceKind::cpu;
  bool allowed = true;     ///< false under --no-build
  bool for_shard = false;  ///< the source's digest must then tell the tree from any other
  std::function<void(const std::string&)> tell;  ///< says that a build starts
};

/// Runs the suite's `build` where a file that it may read has changed since the last build. Where it cannot
/// be run, the checkout is marked so that refuse_stale_libraries looks at what its workers load.
void prepare_to_measure(Checkout& checkout, const BuildOptions& options);

/// For a checkout that opgate could not build: an Error where a source is newer than the providers, or than
/// `loaded`, the libraries that a worker has taken from the checkout.
void refuse_stale_libraries(const Checkout& checkout, std::set<fs::path> loaded);

}  // namespace opgate::repo
