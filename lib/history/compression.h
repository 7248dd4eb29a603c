// Zstandard frames with a checksum, as the zstd program reads them. An empty dictionary is none.
#pragma once

#include <string>
#include <string_view>

namespace opgate::history {

std::string compress(std::string_view text, std::string_view dictionary);
/// An Error, with `name`, where the frame is cut, altered, or larger than the limit on files.
std::string decompress(std::string_view frame, std::string_view dictionary, std::string_view name);

}  // namespace opgate::history
