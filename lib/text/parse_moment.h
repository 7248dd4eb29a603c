#pragma once

#include <optional>

#include "support/dates.h"

namespace opgate {

/// Which of day and month comes first in a date such as 03/04/2026.
enum class DayOrder { unknown, day_first, month_first };

/// A date, with or without a time and an offset, as people and programs write it: 2026-03-01T12:00:00+01:00,
/// 2026/3/1, 20260301, 1.3.2026, 1 Mar 2026, March 1, 2026 3:00 PM, git's and mail's dates, or seconds or
/// milliseconds since 1970. Without an offset it is UTC. Empty where the text is no date, or could be two.
std::optional<Moment> parse_moment(std::string_view text, DayOrder order = DayOrder::unknown);

/// Like parse_moment, but an Error that starts with `where` says what is wrong with the date.
Moment require_moment(std::string_view text, std::string_view where, DayOrder order = DayOrder::unknown);

/// The order that this date proves, as 25/03/2026 does.
DayOrder day_order_of(std::string_view text);

}  // namespace opgate
