// The built-in provider carries the digests of its sources. So whether it is up to date does not depend on
// the files' times, which copying to another machine scrambles.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/files.h"

namespace opgate::repo {

/// SHA-256 by path from the top of opgate's tree.
using SourceDigests = std::map<std::string, std::string>;

/// Empty for a library that carries none.
SourceDigests sources_listed_in(const fs::path& library);

/// A source that was changed, added or deleted in the tree at `top`.
std::optional<fs::path> first_changed_source(const SourceDigests& listed, const fs::path& top);

}  // namespace opgate::repo
