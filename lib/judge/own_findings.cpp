#include "judge/own_findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/environment.h"
#include "judge/wording.h"
#include "support/text.h"

namespace opgate::judge {
namespace {

/// "out", "out in call 7" or "out on the shifted probe"
std::string output_name(const OutputError& error) {
  if (error.is_repeat() && error.call > 0) return fmt::format("{} in call {}", error.output, error.call);
  return error.probe.empty() ? error.output : fmt::format("{} on the {} probe", error.output, error.probe);
}

std::optional<Finding> breach_of_limit(const OutputError& error, Metric metric, std::optional<double> value,
                                       std::optional<double> limit) {
  if (!value || !limit || *value <= *limit) return std::nullopt;  // NaN is under no limit
  Finding finding{.kind = FindingKind::over_tolerance, .metric = metric, .before = limit, .after = value};
  const double times = *value / *limit;
  if (std::isfinite(times)) finding.size = times - 1;
  if (metric == Metric::scaled && std::isinf(*value) && !error.defaults.rel_l2 && !error.comparison &&
      !error.exact) {
    finding.message = fmt::format("The operator's comparison rejects {}.", output_name(error));
    return finding;
  }
  finding.message =
      metric == Metric::scaled && *limit == 1 && finding.size && times >= 1.1 && !error.comparison
          ? fmt::format(error.defaults.rel_l2
                            ? fmt::runtime("The worst element of {} is off by {} its error bound.")
                            : fmt::runtime("The operator's comparison scores {} at {} its limit."),
                        output_name(error), multiple(times))
          : fmt::format("The {} error of {} is {}, {} the limit of {}.", name_of(metric), output_name(error),
                        figure(*value), finding.size && times >= 1.1 ? multiple(times) : "over",
                        figure(*limit));
  return finding;
}

std::vector<Finding> breaches_of(const OutputError& error, const Rules& rules) {
  if (error.lost_non_finite > 0) {
    return {{.kind = FindingKind::over_tolerance,
             .message = fmt::format(
                 "The output {} is finite where the reference is NaN or infinite, in {} of its elements.",
                 output_name(error), error.lost_non_finite),
             .metric = Metric::lost_non_finite,
             .before = 0,
             .after = static_cast<double>(error.lost_non_finite)}};
  }
  if (error.exact && (error.on_probe_inputs() || rules.tolerance == Tolerance{})) {
    if (error.max_abs == 0 && error.rel_l2.value == 0) return {};
    return {{.kind = FindingKind::over_tolerance,
             .message = fmt::format("The output {} must equal the reference, and is off by up to {}{}.",
                                    output_name(error), figure(error.max_abs),
                                    error.unwritten > 0 ? "; elements of it look unwritten" : ""),
             .metric = Metric::max_abs,
             .before = 0,
             .after = error.max_abs}};
  }
  const Tolerance limits = limits_in_force(error, rules);
  std::vector<Finding> breaches;
  for (const auto& breach : {breach_of_limit(error, Metric::rel_l2, error.rel_l2.value, limits.rel_l2),
                             breach_of_limit(error, Metric::scaled, error.scaled, limits.scaled)}) {
    if (breach) breaches.push_back(*breach);
  }
  return breaches;
}

/// Without a reference, a breach is a difference from the base's output, or from the kernel's own first call.
Finding as_difference(Finding breach, const OutputError& error, bool held_to_base) {
  if (held_to_base) breach.kind = FindingKind::output_changed;
  const char* other = held_to_base ? "the base's" : "that of its own first call";
  std::string size = fmt::format("by up to {}", figure(error.max_abs));
  if (breach.metric == Metric::rel_l2)
    size = fmt::format("by {} in relative L2, where rounding explains {}", figure(*breach.after),
                       figure(*breach.before));
  if (breach.metric == Metric::lost_non_finite) size = "in which elements are finite";
  breach.message = fmt::format("The output {} differs from {}, {}.", output_name(error), other, size);
  return breach;
}

/// The largest breach speaks for the case, so that accepting it accepts no larger one.
std::optional<Finding> largest_breach(const CaseResult& measured, const Rules& rules, const auto& counts) {
  if (!measured.accuracy) return std::nullopt;
  std::optional<Finding> worst;
  const auto size = [](const Finding& finding) { return finding.size.value_or(HUGE_VAL); };
  for (const OutputError& error : measured.accuracy->outputs) {
    if (error.on_probe_inputs() && !rules.checks.probes) continue;
    for (Finding& breach : breaches_of(error, rules)) {
      if (error.no_reference)
        breach = as_difference(std::move(breach), error, measured.accuracy->held_to_base);
      if (counts(error, breach) && (!worst || size(breach) > size(*worst))) worst = std::move(breach);
    }
  }
  return worst;
}

std::optional<Finding> fallback(const CaseResult& measured) {
  const std::string& expected = measured.rules.expect_kernel;
  if (expected.empty()) return std::nullopt;
  const auto matches = [&](const std::string& kernel) {
    return !kernel.empty() && glob_match(expected, kernel);
  };
  if (matches(measured.reported_kernel) ||
      std::any_of(measured.kernels.begin(), measured.kernels.end(), matches)) {
    return std::nullopt;
  }
  const std::string ran = measured.main_kernel();
  const std::string instead =
      ran.empty() ? "and no kernel's name was recorded or reported" : "but " + ran + " did";
  return Finding{.kind = FindingKind::fallback,
                 .message = fmt::format("A kernel that matches {} must run, {}.", expected, instead)};
}

Finding failure_to_finish(const CaseResult& measured) {
  const bool crashed = measured.status == CaseStatus::crashed;
  const char* how = measured.is_test() ? "The test failed" : "The case crashed";
  return {.kind = crashed ? FindingKind::crashed : FindingKind::timed_out,
          .message = with_cause(crashed ? how : "The case timed out", measured.message)};
}

}  // namespace

bool is_over_limit(const OutputError& error, const Rules& rules) {
  return !breaches_of(error, rules).empty();
}

std::vector<Finding> own_findings(const CaseResult& measured) {
  if (measured.status == CaseStatus::skipped) return {};
  std::vector<Finding> findings;
  if (measured.status != CaseStatus::ok) findings.push_back(failure_to_finish(measured));
  for (const Fault& fault : measured.faults) {
    if (fault.kind == FindingKind::nondeterministic && !measured.rules.checks.determinism) continue;
    findings.push_back({.kind = fault.kind, .message = as_sentence(fault.message)});
  }
  const auto any = [](const OutputError&, const Finding&) { return true; };
  if (auto finding = largest_breach(measured, measured.rules, any)) {
    if (measured.is_test()) append_sentence(finding->message, measured.message);  // pytest's own words
    findings.push_back(std::move(*finding));
  }
  if (measured.status == CaseStatus::ok) {
    if (auto finding = fallback(measured)) findings.push_back(std::move(*finding));
  }
  for (Finding& finding : findings) finding.case_id = measured.id;
  return findings;
}

bool has_wrong_output(const CaseResult& measured) {
  return std::ranges::any_of(own_findings(measured), [](const Finding& finding) {
    return has_trait(finding.kind, FindingTraits::wrong_answer);
  });
}

std::optional<Finding> new_breach(const CaseResult& base, const CaseResult& head, const Rules& rules) {
  std::optional<Finding> breach =
      largest_breach(head, rules, [&](const OutputError& error, const Finding& of_head) {
        return !largest_breach(base, rules, [&](const OutputError& old, const Finding& of_base) {
          return old.output == error.output && old.probe == error.probe && is_shared(of_base, of_head);
        });
      });
  if (breach) breach->case_id = head.id;
  return breach;
}

std::optional<Finding> peak_notice(const CaseResult& measured, const Device& device) {
  if (measured.status != CaseStatus::ok || !measured.time_ns) return std::nullopt;
  const double seconds = measured.time_ns->high.value_or(measured.time_ns->value) * 1e-9;
  const auto notice = [&](Metric metric, double rate, double limit, double unit, const char* unit_name) {
    return Finding{
        .kind = FindingKind::above_peak,
        .case_id = measured.id,
        .message = fmt::format("It measures {} {}, but the device's peak is {}: the time or the FLOP or byte "
                               "count is wrong, or the kernel computes in a narrower type.",
                               figure(rate / unit), unit_name, figure(limit / unit)),
        .metric = metric,
        .before = limit,
        .after = rate};
  };
  const auto flops_limit = device.flops_per_s_limit.find(split_case_id(measured.id).dtype);
  if (measured.flops && flops_limit != device.flops_per_s_limit.end() &&
      *measured.flops / seconds > flops_limit->second) {
    return notice(Metric::flops_per_s, *measured.flops / seconds, flops_limit->second, 1e12, "TFLOP/s");
  }
  if (measured.bytes && device.bytes_per_s_limit) {
    // A call may end with its last writes still in the cache.
    const double to_memory = *measured.bytes - static_cast<double>(device.cache_bytes.value_or(0));
    if (to_memory / seconds > *device.bytes_per_s_limit) {
      return notice(Metric::bytes_per_s, *measured.bytes / seconds, *device.bytes_per_s_limit, 1e9, "GB/s");
    }
  }
  return std::nullopt;
}

}  // namespace opgate::judge
