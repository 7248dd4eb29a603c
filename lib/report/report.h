// A verdict in each of the formats that --format names.
#pragma once

#include "model/verdict.h"
#include "text/output_format.h"

namespace opgate::report {

/// `format` is table, json, markdown, csv or junit. `width` is the terminal's, or 0 for a file or a pipe.
std::string render(const Verdict& verdict, OutputFormat format, bool colour, std::size_t width = 0);

/// GitHub's limit on a comment, which is the lowest of the forges'.
inline constexpr std::size_t comment_bytes = 65'536;

std::string terminal(const Verdict& verdict, bool colour, std::size_t width = 0);
/// The comment on a pull request.
/// To stay within `most_bytes` it leaves out the least important rows, and says so.
std::string markdown(const Verdict& verdict, std::size_t most_bytes = comment_bytes);
std::string junit(const Verdict& verdict);

}  // namespace opgate::report
