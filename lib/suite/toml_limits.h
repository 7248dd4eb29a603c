#pragma once

#include <string_view>

namespace opgate::suite {

/// Refuses a text that is too large, or has a dotted key of too many parts. toml++ limits the nesting of
/// values alone, and would overflow the stack on such a key.
void check_toml_limits(std::string_view text, std::string_view file);

}  // namespace opgate::suite
