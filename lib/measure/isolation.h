// Tells a case's own failure from one that the cases before it left in its process.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace opgate::measure {

using CaseIds = std::vector<std::string>;

struct Isolated {
  bool is_own = true;  ///< false where other implementations' cases spoil the process
  CaseIds after;       ///< the cases that must run first for the failure to show
};

/// The case `id` failed in a process that had run `earlier`. `fails_after` starts fresh processes, runs the
/// cases that it is given and then this one, and says whether it failed. State that an implementation keeps
/// from its own earlier cases is its own fault, and so is a failure that comes and goes.
Isolated isolate(const std::string& id, const CaseIds& earlier,
                 const std::function<bool(const CaseIds&)>& fails_after);

/// Such as "softmax/triton", for all the cases of that implementation.
std::string implementation_of(const std::string& id);

}  // namespace opgate::measure
