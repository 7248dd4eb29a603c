// The configurations of our own kernels, as `opgate tune` races them: "threads=256,blocks=528".
#pragma once

#include <string>
#include <vector>

#include "opgate/call.hpp"

namespace opgate::kernels {

/// The setting `name` of the call's configuration, from 1 to `most`; `usual` where the call has no
/// configuration.
int configured(const Call& call, const std::string& name, int usual, int most);

/// A configuration of one setting for each value.
std::vector<std::string> configs_of(const std::string& name, const std::vector<int>& values);

}  // namespace opgate::kernels
