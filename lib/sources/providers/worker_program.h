#pragma once

#include "repo/checkout.h"
#include "sources/target.h"
#include "support/process.h"

namespace opgate::sources {

/// The command line and the variables of a worker. It is hosted by Python where a provider needs that.
Program worker_program(const Checkout& checkout, const std::vector<ProviderFile>& providers,
                       const Target& target, bool uses_device);

/// Tells opgate's Python package where the checkout's own modules lie, and which tree it must keep out of.
void set_import_path(const Checkout& checkout, Program& program);

/// The interpreter for a checkout: OPGATE_PYTHON, else the suite's `python`, else python3 on the PATH.
std::string python_of(const Checkout& checkout);

}  // namespace opgate::sources
