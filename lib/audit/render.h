// The reports of --log, --creep and --slack as text. `format` is table, markdown, csv or json.
#pragma once

#include "audit/creep.h"
#include "audit/headroom.h"

namespace opgate::audit {

std::string render(const Log& log, std::string_view format, bool colour);
std::string render(const CreepReport& report, std::string_view format, bool colour);
std::string render(const HeadroomReport& report, std::string_view format, bool colour);

}  // namespace opgate::audit
