// Results go to stdout; progress and errors to stderr.
#pragma once

#include <string_view>

namespace opgate::cli {

/// Writes to stdout. A reader that has gone away is no error, so the exit status stays the verdict's.
void print(std::string_view text);
/// Writes one line to stderr, with secrets and control characters taken out.
void tell(std::string_view message);
/// Whether stdout is a terminal that wants colour.
bool use_colour();
/// In columns; 0 where standard output is no terminal.
std::size_t terminal_width();

}  // namespace opgate::cli
