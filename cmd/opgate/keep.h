// What a measuring subcommand does with its result before it says anything.
#pragma once

#include "shared_flags.h"

namespace opgate::cli {

/// Refuses, before time goes into measuring, a history or an output file that must not be written to.
void check_destinations(const SharedFlags& shared, const std::optional<std::string>& result_file);

/// Writes the result to `result_file`, both to .opgate/ as the latest, and records them in the history.
/// What fails is told and the rest is still tried, so that the verdict is never lost. False after a failure.
bool keep_run(const Result& result, const Verdict& verdict, const SharedFlags& shared,
              const std::optional<std::string>& result_file);

/// 130 after an interrupt. Otherwise `code`, or after_mishap(code) where the run was not kept.
ExitCode final_exit_code(ExitCode code, bool kept);

}  // namespace opgate::cli
