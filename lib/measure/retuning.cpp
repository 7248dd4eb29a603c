#include "measure/retuning.h"

#include "judge/own_findings.h"
#include "stats/summary.h"

namespace opgate::measure {

std::string for_any_version(std::string config) {
  constexpr std::size_t digits = 8;
  for (std::size_t at = 0; (at = config.find('#', at)) != std::string::npos;) {
    ++at;
    if (config.find_first_not_of("0123456789abcdef", at) == at + digits && config[at + digits] == ':')
      config.replace(at, digits, "*");
  }
  return config;
}

std::optional<Side> better_when_crossed(const BySide<std::optional<CaseResult>>& own,
                                        const BySide<std::optional<CaseResult>>& crossed) {
  const auto growth_of = [&](Side side) -> std::optional<double> {
    const auto before = own[side] ? stats::summarise_time(own[side]->runs) : std::nullopt;
    const auto after = crossed[side] ? stats::summarise_time(crossed[side]->runs) : std::nullopt;
    return before && after ? std::optional(after->value / before->value) : std::nullopt;
  };
  const auto has_switched = [&](Side side) {
    return own[side] && crossed[side] && crossed[side]->config != own[side]->config;
  };
  for (const auto& [side, other] : {std::pair{Side::head, Side::base}, {Side::base, Side::head}}) {
    const std::optional<CaseResult>& result = crossed[side];
    if (!result || !has_switched(side) || !judge::own_findings(*result).empty()) continue;
    // A side that kept its choice shows how the machine's speed changed between the two runs.
    const double drift = has_switched(other) ? 1 : growth_of(other).value_or(1);
    if (growth_of(side).value_or(drift) < drift) return side;
  }
  return std::nullopt;
}

}  // namespace opgate::measure
