#pragma once

#include <string>
#include <string_view>

#include "support/files.h"

namespace opgate {

/// SHA-256, in hexadecimal.
std::string sha256(std::string_view bytes);
/// Reads the file in pieces, so its size does not matter.
std::string sha256_of_file(const fs::path& path);
/// 32 random hexadecimal digits.
std::string random_id();

}  // namespace opgate
