// What `opgate tune` prints.
#pragma once

#include "tune/race.h"

namespace opgate::tune {

/// `format` is "table", "markdown" or "csv".
std::string races_table(const std::vector<Race>& races, bool check, std::string_view format, bool colour);
/// Every candidate's time and fate.
std::string races_json(const std::vector<Race>& races);

}  // namespace opgate::tune
