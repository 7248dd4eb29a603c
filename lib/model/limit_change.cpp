#include "audit/change.h"

#include <fmt/format.h>

#include <cmath>

#include "judge/wording.h"
#include "support/text.h"

namespace opgate::audit {

Change figure_change(FindingKind kind, std::string metric, std::optional<double> before,
                     std::optional<double> after) {
  Change change{after.value_or(HUGE_VAL) > before.value_or(HUGE_VAL) ? Direction::looser : Direction::tighter,
                {.kind = kind, .metric = std::move(metric), .before = before, .after = after}};
  if (before > 0 && after) change.finding.size = *after / *before - 1;
  return change;
}

std::string by_how_much(double ratio) {
  if (ratio < 2) return "by " + judge::percent(std::round((ratio - 1) * 1e3) / 1e3);
  return judge::multiple(parse_number(fmt::format("{:.2g}", ratio)).value_or(ratio));
}

std::string how_it_moved(double before, double after) {
  const double smaller = std::min(before, after);
  const std::string size = smaller > 0 ? " " + by_how_much(std::max(before, after) / smaller) + "," : "";
  return fmt::format("{}{} from {} to {}", after > before ? "raised" : "lowered", size, judge::figure(before),
                     judge::figure(after));
}

}  // namespace opgate::audit
