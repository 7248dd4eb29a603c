// When the machine changed, and not the code.
#pragma once

#include "model/result.h"

namespace opgate::judge {

/// An Error where the results come from two kinds or models of device.
void require_same_device(const RunInfo& base, const RunInfo& head);

/// Such as "cublas 12.4 to 13.0", for each version and variable that differs. Another card is no change.
std::vector<std::string> environment_changes(const Environment& before, const Environment& after);

/// Whether `of_base`, found in the base's code on this machine, explains `of_head`: the same fault in the
/// same case, and not clearly smaller.
bool is_shared(const Finding& of_base, const Finding& of_head);

}  // namespace opgate::judge
