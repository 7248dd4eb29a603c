// Moments in time. opgate stores them as UTC in ISO 8601, and never looks at the machine's time zone.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace opgate {

using Moment = std::chrono::sys_seconds;

Moment now();
/// "2026-03-01T12:00:00Z"
std::string format_moment(Moment moment);

}  // namespace opgate
