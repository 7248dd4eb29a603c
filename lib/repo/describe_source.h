#pragma once

#include "model/result.h"
#include "support/git.h"

namespace opgate::repo {

/// The commit in a work tree. CI checks commits out without a branch, so its variables name that.
Source describe_source(const Git& git);

}  // namespace opgate::repo
