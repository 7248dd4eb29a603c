#pragma once

#include <string>
#include <string_view>

namespace opgate {

/// Text as people save it (UTF-8, UTF-16 or Windows-1252; with a byte-order mark or none; any line ending)
/// as UTF-8 with "\n". Every text file is read through this. `name` is for the error on a binary file.
std::string decode_text(std::string bytes, std::string_view name);

}  // namespace opgate
