#include "judge/accept.h"

#include <fmt/format.h>

#include <cmath>

#include "judge/findings.h"
#include "judge/wording.h"
#include "support/text.h"

namespace opgate::judge {
namespace {

bool is_removal(FindingKind kind) {
  return kind == FindingKind::case_removed || kind == FindingKind::missing;
}

/// Whether a baseline that got worse in `metric` is what accepting `kind` leads to.
bool worsens_baseline(FindingKind kind, Metric metric) {
  if (metric == Metric::time_ns || metric == Metric::call_ns) return kind == FindingKind::slower;
  if (metric == Metric::peak_memory) return kind == FindingKind::more_memory;
  if (metric == Metric::rel_l2 || metric == Metric::scaled) return kind == FindingKind::less_accurate;
  return (metric == Metric::none || metric == Metric::whole_case) && is_removal(kind);
}

/// What the lines to paste hold in the place of a reason.
constexpr std::string_view reason_prompt = "Say here why this is worth it.";

bool has_reason(const Acceptance& acceptance) {
  return !trim(acceptance.reason).empty() && trim(acceptance.reason) != reason_prompt;
}

/// A sound acceptance of something that only a run can show.
bool awaits_measurement(const Acceptance& acceptance) {
  return is_acceptable(acceptance.finding) && !is_loosening(acceptance.finding) && has_reason(acceptance);
}

bool reaches(const Acceptance& acceptance, const Finding& finding) {
  constexpr double rounding = 1e-9;
  return !acceptance.up_to || extent_of(finding) <= *acceptance.up_to * (1 + rounding);
}

std::string why_unused(const Acceptance& acceptance, const Finding* named) {
  if (is_notice(acceptance.finding)) return "is not needed, since that finding never fails";
  if (!is_acceptable(acceptance.finding))
    return "counts for nothing: crashes and wrong memory accesses cannot be accepted";
  if (!has_reason(acceptance)) return "has no reason of your own, so it counts for nothing";
  if (named == nullptr) return "matches no finding";
  return fmt::format("goes up to {}, and the finding's size is {}", figure(acceptance.up_to.value_or(0)),
                     named->size ? figure(*named->size) : "without bound");
}

/// Two digits, rounded up from a little over the size, since the next run will not measure quite the same.
double size_with_room(const Finding& finding) {
  const bool is_time = finding.metric == Metric::time_ns || finding.metric == Metric::call_ns;
  const bool is_limit =
      finding.kind == FindingKind::tolerance_loosened || finding.kind == FindingKind::threshold_loosened;
  const double size = std::max(*finding.size, 1e-6);
  const double roomy = is_limit ? size * (1 - 1e-10) : size * 1.25 + (is_time ? 0.01 : 0);
  const double step = std::pow(10.0, std::floor(std::log10(roomy)) - 1);
  return std::ceil(roomy / step) * step;
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20 || c == 0x7f) {
      quoted += fmt::format("\\u{:04X}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + '"';
}

}  // namespace

bool names(const Acceptance& acceptance, const Finding& finding) {
  const bool same_kind = acceptance.finding == finding.kind ||
                         (is_removal(acceptance.finding) && is_removal(finding.kind)) ||
                         (finding.kind == FindingKind::baseline_worsened &&
                          worsens_baseline(acceptance.finding, finding.metric));
  return same_kind && glob_match(acceptance.cases, subject_of(finding));
}

bool covers(const Acceptance& acceptance, const Finding& finding) {
  return is_acceptable(finding.kind) && has_reason(acceptance) && names(acceptance, finding) &&
         reaches(acceptance, finding);
}

void accept_if_covered(Finding& finding, const std::vector<Acceptance>& acceptances) {
  for (const Acceptance& acceptance : acceptances) {
    if (!covers(acceptance, finding)) continue;
    finding.accepted = true;
    finding.reason = acceptance.reason;
    return;
  }
}

void apply_acceptances(const std::vector<Acceptance>& acceptances, std::vector<Finding>& findings,
                       Mode mode) {
  std::vector<Finding> unused;
  for (const Acceptance& acceptance : acceptances) {
    bool used = false;
    const Finding* named = nullptr;
    for (Finding& finding : findings) {
      if (!names(acceptance, finding)) continue;
      named = &finding;
      if (!covers(acceptance, finding)) continue;
      used = true;
      if (!finding.accepted) finding.reason = acceptance.reason;
      finding.accepted = true;
    }
    if (used || (named == nullptr && mode == Mode::audit && awaits_measurement(acceptance))) continue;
    unused.push_back({.kind = FindingKind::unused_accept,
                      .message = fmt::format("The [[accept]] of {} for {} {}.", name_of(acceptance.finding),
                                             acceptance.cases, why_unused(acceptance, named)),
                      .line = acceptance.line});
  }
  findings.insert(findings.end(), unused.begin(), unused.end());
}

double accepted_level(const std::vector<Acceptance>& acceptances, FindingKind kind, std::string_view id) {
  double factor = 1;
  for (const Acceptance& acceptance : acceptances) {
    if (acceptance.finding == kind && has_reason(acceptance) && glob_match(acceptance.cases, id)) {
      factor *= 1 + acceptance.up_to.value_or(HUGE_VAL);
    }
  }
  return factor - 1;
}

std::string accept_lines(const Finding& finding) {
  if (!finding.blocks() || !is_acceptable(finding.kind)) return {};
  const std::string& subject = subject_of(finding);
  std::string lines = fmt::format("[[accept]]\ncases = {}\nfinding = \"{}\"\n",
                                  toml_string(subject.empty() ? "*" : subject), name_of(finding.kind));
  if (finding.size && std::isfinite(*finding.size))
    lines += fmt::format("up_to = {:.6g}\n", size_with_room(finding));
  return lines + fmt::format("reason = \"{}\"\n", reason_prompt);
}

std::string accept_lines(const std::vector<Finding>& findings) {
  std::vector<const Finding*> largest;
  std::map<std::pair<FindingKind, std::string_view>, std::size_t> places;
  for (const Finding& finding : findings) {
    if (!finding.blocks() || !is_acceptable(finding.kind)) continue;
    const FindingKind kind = is_removal(finding.kind) ? FindingKind::case_removed : finding.kind;
    const auto [place, is_new] = places.try_emplace({kind, subject_of(finding)}, largest.size());
    if (is_new) largest.push_back(&finding);
    const Finding*& kept = largest[place->second];
    if (finding.size.value_or(HUGE_VAL) > kept->size.value_or(HUGE_VAL)) kept = &finding;
  }
  std::vector<std::string> tables;
  tables.reserve(largest.size());
  for (const Finding* finding : largest) tables.push_back(accept_lines(*finding));
  return join(tables, "\n");
}

}  // namespace opgate::judge
