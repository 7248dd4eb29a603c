// Keeps a report's one comment up to date, whatever else writes to the pull request and whatever gets lost.
#pragma once

#include "publish/forge_session.h"
#include "publish/stamp.h"

namespace opgate::publish {

/// `body` ends in `stamp`. Gives the stamp that the comment has afterwards: another one where that is newer.
Stamp keep_comment(ForgeSession& session, const Forge& forge, const Stamp& stamp, const std::string& body,
                   const Log& log);

}  // namespace opgate::publish
