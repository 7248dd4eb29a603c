#pragma once

#include "repo/checkout.h"
#include "sources/target.h"
#include "support/process.h"

namespace opgate::sources {

/// The command line and the variables of a worker. It is hosted by Python where a provider needs that.
Program worker_program(const Checkout& checkout, const std::vector<ProviderFile>& providers,
                       const Target& target, bool uses_device);

/// The interpreter for a checkout: OPGATE_PYTHON, else the suite's `python`, else python3 on the PATH.
std::string python_of(const Checkout& checkout);

}  // namespace opgate::sources
