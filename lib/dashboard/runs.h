// The answers of `opgate history`. `format` is "table", "markdown", "csv" or "json".
#pragma once

#include "history/queries.h"
#include "text/output_format.h"

namespace opgate::dashboard {

/// In JSON, a list named `name` with one object a row.
std::string rows_text(const history::Rows& rows, std::string_view name, OutputFormat format);
/// Like rows_text, but people get the columns that matter, shortened.
std::string run_list_text(const history::Rows& runs, OutputFormat format, bool colour);
std::string run_text(const history::Entry& entry, OutputFormat format, bool colour);

}  // namespace opgate::dashboard
