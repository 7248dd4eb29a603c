// What besides the sources decides the outcome of a build.
#pragma once

#include "support/environment.h"

namespace opgate::repo {

/// A text that differs once opgate, a compiler on the PATH, or a variable that builds read has changed.
std::string describe_toolchain(const Variables& variables);

}  // namespace opgate::repo
