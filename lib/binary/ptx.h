#pragma once

#include "binary/linkage.h"

namespace opgate::binary {

/// The kernels of a PTX file, each followed by the functions and variables that it uses. Comments and line
/// numbers are left out, and names are numbered, since they may hold a hash of the source's path.
std::vector<LinkedKernel> ptx_kernels_in(std::string_view ptx);

}  // namespace opgate::binary
