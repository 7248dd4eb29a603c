// What --format chooses.
#pragma once

#include "support/enum_names.h"

namespace opgate {

enum class OutputFormat { table, json, markdown, csv, junit };
constexpr auto names_of(OutputFormat) {
  return std::to_array<std::string_view>({"table", "json", "markdown", "csv", "junit"});
}

}  // namespace opgate
