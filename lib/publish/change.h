// Which change a verdict is about, as the CI's environment tells it.
#pragma once

#include "model/verdict.h"
#include "publish/settings.h"
#include "repo/ci_job.h"

namespace opgate::publish {

/// The CI's job, with what the flags replace.
repo::CiJob change_in_actions(const Settings& settings);
repo::CiJob change_in_gitlab(const Settings& settings);

/// The change's commit or, outside CI, the one that was measured. An Error for the pass of another commit.
std::string commit_to_mark(const repo::CiJob& change, const Verdict& verdict);
/// Whether the verdict is of neither the change's head nor its test merge, as a file left by an earlier job
/// is.
bool is_of_other_commit(const repo::CiJob& change, const Verdict& verdict);

}  // namespace opgate::publish
