// Whether a checkout was edited and not built again. opgate builds only the commits that it checks out.
#pragma once

#include "measure/checkout.h"

namespace opgate::measure {

/// A sentence where a compiled `harness` file is newer than all the providers that the checkout builds. It is
/// no Error, since a build may rightly ignore the file.
std::optional<std::string> stale_build(const Checkout& checkout, DeviceKind device);

}  // namespace opgate::measure
