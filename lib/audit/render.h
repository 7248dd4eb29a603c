// The reports of --log, --creep and --slack as text. `format` is table, markdown, csv or json.
#pragma once

#include "audit/creep.h"
#include "audit/headroom.h"
#include "text/output_format.h"

namespace opgate::audit {

std::string render(const Log& log, OutputFormat format, bool colour);
std::string render(const CreepReport& report, OutputFormat format, bool colour);
std::string render(const HeadroomReport& report, OutputFormat format, bool colour);

}  // namespace opgate::audit
