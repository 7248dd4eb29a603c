// Which of a checkout's libraries belong to which provider.
#pragma once

#include <set>

#include "sources/target.h"

namespace opgate::sources {

/// By provider's name, a digest of its file and of those among `libraries` that it loads. Only contents enter
/// it, so it does not depend on where the checkout lies. Without such a library it is the file's SHA-256.
std::map<std::string, std::string> provider_digests(const std::vector<ProviderFile>& providers,
                                                    std::set<fs::path> libraries);

}  // namespace opgate::sources
