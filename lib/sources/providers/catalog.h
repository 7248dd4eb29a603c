#pragma once

#include "sources/target.h"

namespace opgate::sources {

/// What a checkout's providers offer. It needs no GPU, nor even CUDA's libraries: without them the catalog
/// has the built-in operators, and is marked as not complete.
Catalog catalog_of(const Checkout& checkout, DeviceKind device);

/// What opgate's own provider offers, with none of the user's code loaded.
Catalog built_in_catalog(DeviceKind device);

/// False where the suite is for other kinds of device alone.
bool has_case_to_run(const suite::Suite& suite, const Catalog& catalog, DeviceKind device);

}  // namespace opgate::sources
