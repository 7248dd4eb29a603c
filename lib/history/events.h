#pragma once

#include "history/trend.h"

namespace opgate::history {

/// Every step is in one event, which may have no other member. A step that cannot be placed exactly joins
/// the commit within its range at which the most cases stepped.
std::vector<Event> events_of(const Trend& trend);

}  // namespace opgate::history
