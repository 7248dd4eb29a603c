// Parts what the machine did from what the change did.
#pragma once

#include "judge/comparison.h"

namespace opgate::judge {

/// `baseline` is from the old environment, and `base_now` is the base's code in the head's. Marks the
/// findings that base and head share as environmental, and adds those that a paired run cannot see since both
/// sides have them.
void blame_environment(std::vector<JudgedCase>& cases, const Result& baseline, const Result& base_now,
                       const Result& head, const Policy& policy);

}  // namespace opgate::judge
