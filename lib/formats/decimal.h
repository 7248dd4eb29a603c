// Numbers as spreadsheets write them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5 or 1'234.5.
#pragma once

#include <optional>
#include <string_view>

namespace opgate::formats {

/// Whether the text is one number with a decimal point and another with a decimal comma, as 1,234 is.
bool reads_two_ways(std::string_view text);

/// The decimal mark that the text proves: ',' for both 1,5 and 1.234.567. Empty where it proves none.
std::optional<char> proven_mark(std::string_view text);

/// Empty where the text is no finite number with this decimal mark.
std::optional<double> parse_decimal(std::string_view text, char mark);

}  // namespace opgate::formats
