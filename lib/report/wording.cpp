#include "report/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/accept.h"
#include "report/figures.h"
#include "report/kernels.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/units.h"

namespace opgate::report {
namespace {

struct Words {
  FindingKind kind;
  std::string_view title;
  std::string_view predicate;
};
constexpr std::array<Words, 18> failure_words = {{
    {FindingKind::crashed, "Crashed", "crashed"},
    {FindingKind::timed_out, "Timed out", "timed out"},
    {FindingKind::out_of_bounds, "Out of bounds", "writes out of bounds"},
    {FindingKind::non_finite, "NaN, infinite or unwritten output", "has NaN, infinite or unwritten output"},
    {FindingKind::input_changed, "Input changed", "changes its input"},
    {FindingKind::over_tolerance, "Over the error limit", "is over its error limit"},
    {FindingKind::less_accurate, "Less accurate", "is less accurate"},
    {FindingKind::output_changed, "Output changed", "gives a different output from the base"},
    {FindingKind::nondeterministic, "Nondeterministic", "is nondeterministic"},
    {FindingKind::tolerance_loosened, "Tolerance loosened", "has a loosened tolerance"},
    {FindingKind::threshold_loosened, "Threshold loosened", "has a loosened threshold"},
    {FindingKind::check_weakened, "Check weakened", "has a weakened check"},
    {FindingKind::case_removed, "Case removed", "was removed"},
    {FindingKind::baseline_worsened, "Baseline worsened", "has a worse baseline"},
    {FindingKind::missing, "Missing", "is missing"},
    {FindingKind::fallback, "Fallback", "did not run the expected kernel"},
    {FindingKind::slower, "Slower", "is slower"},
    {FindingKind::more_memory, "More memory", "needs more memory"},
}};

Words words_for(FindingKind kind) {
  for (const Words& words : failure_words) {
    if (words.kind == kind) return words;
  }
  return {kind, name_of(kind), name_of(kind)};
}

Headline failing_headline(const Finding& worst) {
  const std::string& subject = subject_of(worst);
  if (subject.empty()) return {"", worst.message};
  if (worst.kind == FindingKind::slower && worst.size) {
    const char* what = worst.metric == Metric::call_ns ? " to call" : "";
    return {subject, fmt::format("is {} slower{}", format_percent(*worst.size), what)};
  }
  if (worst.kind == FindingKind::over_tolerance && worst.size >= 1.0) {
    return {subject, fmt::format("is over its error limit, by {} times", format_figure(*worst.size + 1))};
  }
  if (worst.kind == FindingKind::less_accurate && worst.size) {
    return {subject,
            fmt::format("is less accurate, with {} times the error", format_figure(*worst.size + 1))};
  }
  return {subject, std::string(words_for(worst.kind).predicate)};
}

Headline undecided_headline(const Digest& digest) {
  if (!digest.verdict.head.complete) return {"", "the run is incomplete"};
  if (!digest.not_compared.empty())
    return {digest.not_compared.front()->case_id, "does not run in the base, so it was not compared"};
  for (const CaseVerdict* judged : digest.undecided) {
    if (judged->outcome == Outcome::undecided) return {judged->id, "could not be decided"};
  }
  return {"", digest.verdict.notes.empty() ? "nothing could be decided" : digest.verdict.notes.front()};
}

/// What passes, and yet forbids the words "nothing got worse".
std::vector<std::string> within_limits_yet_worse(const Digest& digest) {
  std::vector<std::string> parts;
  const auto mention = [&](std::string_view what, const auto& holds) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(digest.passing, holds));
    if (count > 0) parts.push_back(fmt::format("{} {}", format_count(count, "case"), what));
  };
  const auto has = [&](FindingKind kind) {
    return [&digest, kind](const CaseVerdict* one) { return digest.has_finding(one->id, kind); };
  };
  mention("slightly slower", [&](const CaseVerdict* one) { return digest.is_slightly_slower(*one); });
  mention("with a changed output", has(FindingKind::output_changed));
  mention("with slower kernels", has(FindingKind::slower));
  mention("with a harmless rise in error", has(FindingKind::error_changed));
  mention("with nothing to compare with", has(FindingKind::new_case));
  mention("with a check switched off", [](const CaseVerdict* one) {
    if (!one->head) return false;
    const Checks& checks = head_rules(*one).checks;
    return !checks.speed || !checks.drift || !checks.memory;
  });
  return parts;
}

Headline passing_headline(const Digest& digest) {
  std::vector<std::string> caveats;
  const auto mention = [&](std::size_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) caveats.push_back(format_count(count, noun).append(rest));
  };
  mention(digest.accepted.size(), "accepted finding", "");
  mention(digest.environmental.size(), "finding", " that the base shares");
  mention(digest.undecided.size(), "case", " undecided");
  mention(digest.above_peak.size(), "broken measurement", "");
  const std::vector<CaseVerdict>& cases = digest.verdict.cases;
  const auto slower_unchecked = [](const CaseVerdict& one) {
    return one.head && !head_rules(one).checks.speed && one.speed.verdict == SpeedVerdict::slower;
  };
  mention(static_cast<std::size_t>(std::ranges::count_if(cases, slower_unchecked)), "case",
          " slower with the speed check off");
  const auto is_unchecked = [](const CaseVerdict& one) {
    return one.head && one.head->has_unchecked_values();
  };
  mention(static_cast<std::size_t>(std::ranges::count_if(cases, is_unchecked)), "case",
          " whose values were not checked");
  if (!caveats.empty()) return {"", join(caveats, ", ")};
  if (digest.verdict.mode == Mode::audit) return {"", "no limit, check or baseline was weakened"};
  if (digest.verdict.mode == Mode::diff) {
    std::set<std::string_view> names;  // a kernel counts once, for all its architectures and variants
    for (const KernelDiff& kernel : digest.verdict.kernels) {
      if (kernel.changed) names.insert(kernel.name);
    }
    const std::size_t changed = names.size();
    return {"", changed == 0 ? "no kernel's machine code changed"
                             : "the machine code of " + format_count(changed, "kernel") + " changed"};
  }
  if (digest.verdict.mode == Mode::limits) return {"", "every case that ran is within its limits"};
  if (std::ranges::none_of(cases, [](const CaseVerdict& one) { return one.base && one.head; }))
    return {"", "every case is new and within its limits; nothing was compared"};
  std::vector<std::string> parts = within_limits_yet_worse(digest);
  if (parts.empty()) parts.emplace_back("nothing got worse");
  if (!digest.improvements.empty()) parts.push_back(format_count(digest.improvements.size(), "improvement"));
  return {"", join(parts, ", ")};
}

std::string commit_of(const RunInfo& info, std::string_view otherwise) {
  if (info.source.commit.empty()) return std::string(otherwise);
  return short_commit(info.source.commit) + (info.source.dirty ? " (modified)" : "");
}

/// Two sentences in a row, whether or not the first brought its full stop.
std::string followed_by(std::string_view first, std::string_view second) {
  first = trim(first);
  if (first.empty() || second.empty()) return std::string(first).append(second);
  const bool closed = first.ends_with('.') || first.ends_with('?');
  return fmt::format("{}{} {}", first, closed ? "" : ";", second);
}

/// Such a case needs mending, and no reason is good enough.
bool has_garbage_output(const Digest& digest, const std::string& id) {
  constexpr double garbage_rel_l2 = 0.3;  // an honest 4-bit result is off by about a tenth
  const CaseVerdict* judged = digest.find(id);
  const OutputError* error = judged != nullptr && judged->head ? judged->head->worst_error() : nullptr;
  return std::ranges::any_of(digest.findings_of(id), [&](const Finding* finding) {
    const bool of_error = has_trait(finding->kind, FindingTraits::wrong_answer | FindingTraits::worse_answer);
    return finding->fails() && of_error &&
           (!is_acceptable(finding->kind) || finding->after == HUGE_VAL ||
            (error != nullptr && !(error->rel_l2.value < garbage_rel_l2)));
  });
}

}  // namespace

Headline headline(const Digest& digest) {
  if (digest.verdict.outcome == Outcome::pass) return passing_headline(digest);
  if (digest.failing.empty()) return undecided_headline(digest);
  return failing_headline(*digest.failing.front());
}

std::string_view title_of(const Finding& finding) {
  return finding.metric == Metric::call_ns && finding.kind == FindingKind::slower
             ? "Slower to call, on the host"
             : words_for(finding.kind).title;
}

std::string describe_with_causes(const Finding& finding) {
  return followed_by(describe(finding), join(finding.causes, " "));
}

std::string place_of(const Finding& finding) {
  return finding.line > 0 && !finding.file.empty() ? fmt::format("{}:{}", finding.file, finding.line)
                                                   : finding.file;
}

std::string case_or_place(const Finding& finding) {
  return finding.case_id.empty() ? place_of(finding) : finding.case_id;
}

std::string describe(const Finding& finding) {
  return followed_by(finding.message, finding.evidence);
}

std::string describe_beside_kernels(const Digest& digest, const Finding& finding) {
  const CaseVerdict* judged = digest.find(finding.case_id);
  for (const Finding* other : digest.findings_of(finding.case_id)) {
    const bool repeats = other->kind == FindingKind::kernel_changed && other->message == finding.evidence;
    if (repeats && judged != nullptr && kernel_change(*judged).changed()) return finding.message;
  }
  return describe(finding);
}

std::string why_undecided(const CaseVerdict& judged) {
  const bool by_call = judged.speed.verdict != SpeedVerdict::undecided && judged.call_time;
  const SpeedJudgement& open = by_call ? *judged.call_time : judged.speed;
  const std::string why = followed_by(open.note, open.remedy);
  return judged.outcome == Outcome::pass ? followed_by(why, "The suite lets it pass.") : why;
}

std::string tally(const Digest& digest) {
  const Verdict& verdict = digest.verdict;
  if (verdict.mode == Mode::diff)
    return fmt::format("{}: {} changed", format_count(verdict.kernels.size(), "kernel"),
                       verdict.findings.size());
  if (verdict.mode == Mode::audit) {
    return fmt::format("{}: {} failing, {} accepted", format_count(verdict.findings.size(), "finding"),
                       digest.failing.size(), digest.accepted.size());
  }
  std::vector<std::string> parts;
  const auto mention = [&](std::size_t count, std::string_view word) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, word));
  };
  const std::size_t not_failing =
      digest.undecided.size() + digest.already_failing.size() + digest.skipped.size() + digest.passing.size();
  mention(verdict.cases.size() - not_failing, "failed");
  mention(digest.undecided.size(), "undecided");
  mention(digest.already_failing.size(), "already failing");
  mention(digest.passing.size(), "passed");
  mention(digest.skipped.size(), "skipped");
  const auto elsewhere = std::ranges::count_if(
      digest.failing, [&](const Finding* finding) { return digest.find(finding->case_id) == nullptr; });
  return format_count(verdict.cases.size(), "case") + (parts.empty() ? "" : ": " + join(parts, ", ")) +
         (elsewhere > 0 && not_failing == verdict.cases.size()
              ? "; " + format_count(static_cast<std::size_t>(elsewhere), "other finding") + " failed"
              : "");
}

std::string setting(const Verdict& verdict) {
  const std::string head = commit_of(verdict.head, "the head");
  const std::string base = verdict.base ? commit_of(*verdict.base, "") : "";
  if (verdict.mode == Mode::diff) return "Machine code alone; nothing was run";
  if (verdict.mode == Mode::audit)
    return fmt::format("Audit of {} against {}", head, base.empty() ? "the base" : base);
  const Device& device = verdict.head.environment.device;
  std::string text = fmt::format("{}, {} ", device.model.empty() ? name_of(device.kind) : device.model, head);
  if (verdict.mode == Mode::limits) {
    text += "against its own limits";
  } else if (verdict.mode == Mode::paired) {
    text += "paired with " + (base.empty() ? "the base" : base);
  } else {
    text += "against a stored result" + (base.empty() ? "" : " of " + base);
  }
  if (const auto& shard = verdict.head.selection.shard)
    text += fmt::format(", shard {}/{}", shard->index, shard->count);
  return text;
}

std::vector<std::string> notes_of(const Verdict& verdict) {
  std::set<std::string_view> said;
  for (const Finding& finding : verdict.findings) {
    if (finding.kind == FindingKind::environment_changed) said.insert(finding.message);
  }
  std::vector<std::string> notes;
  for (const auto* list : {&verdict.notes, &verdict.head.notes, &verdict.head.environment.disturbances}) {
    for (const std::string& note : *list) {
      if (said.insert(note).second) notes.push_back(note);
    }
  }
  return notes;
}

std::string accept_lines(const Digest& digest, std::size_t most) {
  std::vector<Finding> wanted;
  for (const Findings* findings : {&digest.failing, &digest.not_compared}) {
    for (const Finding* finding : *findings) {
      if (!has_garbage_output(digest, finding->case_id)) wanted.push_back(*finding);
    }
  }
  // An audit lists no cases, so there a glob may take in any.
  const std::vector<std::string> ids = transformed(digest.verdict.cases, &CaseVerdict::id);
  std::string lines = judge::accept_lines(wanted, ids.empty() ? std::nullopt : std::optional(ids));
  std::size_t end = 0;
  for (std::size_t table = 0; table < most && end != std::string::npos; ++table)
    end = lines.find("\n[[accept]]", end + 1);
  return lines.substr(0, end);
}

}  // namespace opgate::report
