// Runs a suite's `build`.
#pragma once

#include "support/environment.h"
#include "support/files.h"

namespace opgate::repo {

/// What a build inherits: no secret but those among `own`.
Variables build_variables(const Variables& own = {});

/// Writes the command's output to `log`. Where it fails, an Error says that `what` does not build.
void run_build(const std::string& command, const fs::path& folder, const Variables& variables,
               const fs::path& log, std::string_view what);

}  // namespace opgate::repo
