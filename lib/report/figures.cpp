#include "report/figures.h"

#include <algorithm>

#include "support/text.h"
#include "text/units.h"

namespace opgate::report {
namespace {

bool has_time(const CaseResult& measured) {
  return measured.time_ns && measured.time_ns->value > 0;
}

std::optional<double> per_second(const std::optional<double>& amount, const CaseResult& measured) {
  if (!amount || *amount <= 0 || !has_time(measured)) return std::nullopt;
  return *amount / measured.time_ns->value * 1e9;
}

void keep_closer_to_limit(std::optional<ErrorFigure>& kept, const ErrorFigure& next) {
  const auto rank = [](const ErrorFigure& error) {
    const double share = error.limit && *error.limit > 0 ? error.value / *error.limit : 0;
    return std::tuple(error.over(), share, error.value);
  };
  if (!kept || rank(next) > rank(*kept)) kept = next;
}

bool is_pytorch(std::string_view impl) {
  return impl.starts_with("torch") || impl.starts_with("pytorch");
}

}  // namespace

std::optional<double> flops_per_s(const CaseResult& measured) {
  return per_second(measured.flops, measured);
}

std::optional<double> bytes_per_s(const CaseResult& measured) {
  return per_second(measured.bytes, measured);
}

std::string format_rate(const CaseResult& measured) {
  if (const auto rate = flops_per_s(measured)) return format_flop_rate(*rate);
  const auto rate = bytes_per_s(measured);
  return rate ? format_byte_rate(*rate) : "";
}

std::optional<double> share_of_peak(const CaseResult& measured, const Device& device) {
  std::optional<double> share;
  if (const auto rate = bytes_per_s(measured); rate && device.peak_bytes_per_s > 0.0) {
    share = *rate / *device.peak_bytes_per_s;
  }
  if (const auto rate = flops_per_s(measured)) {
    const auto peak = device.peak_flops_per_s.find(split_case_id(measured.id).dtype);
    // Without the peak for its dtype, it is unknown whether arithmetic or memory is the limit.
    if (peak == device.peak_flops_per_s.end() || peak->second <= 0) return std::nullopt;
    share = std::max(share.value_or(0), *rate / peak->second);
  }
  return share;
}

std::optional<Estimate> ratio_of(const SpeedJudgement& speed) {
  if (!speed.ratio) return std::nullopt;
  return Estimate{*speed.ratio, speed.low, speed.high};
}

std::optional<ErrorFigure> rel_l2_of(const CaseResult& measured, const Rules& rules) {
  std::optional<ErrorFigure> kept;
  if (!measured.accuracy) return kept;
  for (const OutputError& error : measured.accuracy->outputs) {
    const ErrorFigure figure{error.rel_l2.value, limits_in_force(error, rules).rel_l2};
    if (error.probe.empty() || figure.over()) keep_closer_to_limit(kept, figure);
  }
  return kept;
}

std::optional<ErrorFigure> scaled_of(const CaseResult& measured, const Rules& rules) {
  std::optional<ErrorFigure> kept;
  if (!measured.accuracy) return kept;
  for (const OutputError& error : measured.accuracy->outputs) {
    if (error.scaled) keep_closer_to_limit(kept, {*error.scaled, limits_in_force(error, rules).scaled});
  }
  return kept;
}

const Rules& head_rules(const CaseVerdict& judged) {
  return judged.rules_in_force ? *judged.rules_in_force : judged.head->rules;
}

std::string short_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  int depth = 0;
  for (std::size_t i = name.size(); name.ends_with(')') && i-- > 1;) {
    depth += name[i] == ')' ? 1 : name[i] == '(' ? -1 : 0;
    if (depth > 0) continue;
    if (name[i - 1] != ' ') name = name.substr(0, i);
    break;
  }
  return replace_all(replace_all(std::string(name), "(anonymous namespace)::", ""), "<unnamed>::", "");
}

LibraryTimes::LibraryTimes(const Verdict& verdict) {
  for (const CaseVerdict& judged : verdict.cases) {
    if (!judged.head || !judged.head->library || !has_time(*judged.head)) continue;
    const CaseIdParts parts = split_case_id(judged.id);
    const CaseResult*& chosen = by_problem_[parts.problem()];
    if (chosen == nullptr || (is_pytorch(parts.impl) && !is_pytorch(split_case_id(chosen->id).impl))) {
      chosen = &*judged.head;
    }
  }
}

std::optional<LibraryTimes::SpeedUp> LibraryTimes::speed_up(const CaseResult& measured) const {
  if (by_problem_.empty() || !has_time(measured)) return std::nullopt;
  const auto found = by_problem_.find(split_case_id(measured.id).problem());
  if (found == by_problem_.end() || found->second->id == measured.id) return std::nullopt;
  const CaseResult& library = *found->second;
  return SpeedUp{library.time_ns->value / measured.time_ns->value, split_case_id(library.id).impl};
}

}  // namespace opgate::report
