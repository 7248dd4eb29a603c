#include "support/dates.h"

#include <fmt/chrono.h>

namespace opgate {

Moment now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

std::string format_moment(Moment moment) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(moment.time_since_epoch().count())));
}

}  // namespace opgate
