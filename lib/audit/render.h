// The audit's own reports. `format` is table, markdown, csv or json.
#pragma once

#include "audit/creep.h"
#include "audit/slack.h"

namespace opgate::audit {

std::string render(const Log& log, std::string_view format, bool colour);
std::string render(const CreepReport& report, std::string_view format, bool colour);
std::string render(const SlackReport& report, std::string_view format, bool colour);

std::string json_text(const Log& log);
std::string json_text(const CreepReport& report);
std::string json_text(const SlackReport& report);

}  // namespace opgate::audit
