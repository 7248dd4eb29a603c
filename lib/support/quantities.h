// Times and thresholds as people write them, in a suite or a flag.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace opgate {

/// "30", "500ms", "30s", "2min" or "1h".
std::optional<double> parse_seconds(std::string_view text);

/// Whoever writes a threshold of 5 mostly means 5%, and at 500% the gate would pass nearly anything.
/// For a number from 1 up with no percent sign, this says how to write either.
std::optional<std::string> doubt_about_threshold(std::string_view text);

}  // namespace opgate
