#include "judge/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/blame.h"
#include "judge/comparison.h"
#include "judge/findings.h"
#include "judge/own_findings.h"
#include "judge/wording.h"
#include "support/text.h"

namespace opgate::judge {
namespace {

void note_environment(Verdict& verdict, const std::vector<std::string>& changes, std::string_view other) {
  if (changes.empty()) return;
  const std::string message = fmt::format("The environment differs from {}: {}.", other, join(changes, "; "));
  verdict.notes.push_back(message);
  verdict.findings.push_back({.kind = FindingKind::environment_changed, .message = message});
}

void weigh_environment(Verdict& verdict, std::vector<JudgedCase>& cases, const Result& base,
                       const Result& head, const Policy& policy) {
  const bool paired = policy.mode == Mode::paired;
  const auto changes_since = [](const Result& before, const Result& after) {
    return environment_changes(before.info.environment, after.info.environment);
  };
  note_environment(verdict, changes_since(base, head), paired ? "the base's" : "the baseline's");
  const Result* baseline = paired ? policy.stored_baseline : &base;
  const Result* base_now = paired ? &base : policy.rerun_base;
  if (baseline == nullptr || base_now == nullptr) return;
  const std::vector<std::string> of_machine = changes_since(*baseline, *base_now);
  if (of_machine.empty()) return;
  if (paired) note_environment(verdict, of_machine, "the baseline's");
  blame_environment(cases, *baseline, *base_now, head, policy);
}

/// Whether an earlier change may be what brought the finding. `base_code` is the case as the base's code
/// gives it now, where that is known.
bool may_be_inherited(const Finding& finding, const CaseResult* base_code, const Policy& policy) {
  const bool is_own = finding.kind != FindingKind::missing && finding.kind != FindingKind::base_crashed;
  if (policy.mode == Mode::stored && (policy.base_code == nullptr || !is_own)) return true;
  return base_code != nullptr && std::ranges::any_of(own_findings(*base_code), [&](const Finding& old) {
           return is_shared(old, finding);
         });
}

/// Growth is judged against the accepted level already, and its acceptances must not count twice.
void apply_merged_acceptances(JudgedCase& judged, const CaseResult* base_code, const Policy& policy) {
  std::vector<Finding>& findings = judged.report.findings;
  const bool is_unknown = policy.mode == Mode::stored && base_code != nullptr &&
                          base_code->status != CaseStatus::ok && base_code->status != CaseStatus::skipped;
  bool excused = std::ranges::any_of(policy.findings, [&](const Finding& one) {
    return is_unknown && one.accepted && one.case_id == judged.id() &&
           one.kind != FindingKind::baseline_worsened;
  });
  for (Finding& finding : findings) {
    if (!is_growth(finding.kind) && (is_unknown || may_be_inherited(finding, base_code, policy)))
      accept_if_covered(finding, policy.merged_acceptances);
    excused = excused || finding.accepted;
  }
  if (is_unknown && excused) findings.push_back(base_crashed(*base_code));
}

/// The largest breach of a limit speaks for a case. Where it is the base's too, it must not hide a new one.
void add_new_breach(JudgedCase& judged, const CaseResult* base_code) {
  const auto is_excused = [](const Finding& finding) {
    return finding.kind == FindingKind::over_tolerance && !finding.fails();
  };
  if (base_code == nullptr || base_code->status != CaseStatus::ok ||
      std::ranges::none_of(judged.report.findings, is_excused))
    return;
  if (auto breach = new_breach(*base_code, *judged.head, judged.rules_in_force.value_or(judged.head->rules)))
    judged.report.findings.push_back(std::move(*breach));
}

/// A slowdown too small to be certain still needs no decision where all of its interval is accepted.
std::optional<Finding> accepted_doubt(const JudgedCase& judged, const std::vector<Acceptance>& acceptances) {
  const SpeedJudgement& speed = judged.report.speed;
  if (!judged.report.speed_open || !speed.high || !speed.ratio) return std::nullopt;
  Finding doubt{.kind = FindingKind::slower,
                .case_id = judged.id(),
                .message = fmt::format("The time may have risen, by {} at most.", percent(*speed.high - 1)),
                .metric = Metric::time_ns,
                .size = *speed.high - 1};
  const auto lets_through = [&](const Acceptance& acceptance) { return covers(acceptance, doubt); };
  if (std::none_of(acceptances.begin(), acceptances.end(), lets_through)) return std::nullopt;
  return doubt;
}

void gather_findings(Verdict& verdict, std::vector<JudgedCase>& cases, const Policy& policy) {
  std::vector<Finding>& findings = verdict.findings;
  std::map<std::string_view, const CaseResult*> rerun;
  if (const Result* base = policy.base_code != nullptr ? policy.base_code : policy.rerun_base)
    rerun = index_by_id(*base);
  for (JudgedCase& judged : cases) {
    if (std::optional<Finding> doubt = accepted_doubt(judged, policy.acceptances)) {
      judged.report.findings.push_back(std::move(*doubt));
      judged.report.speed_open = false;
    }
    const CaseResult* base_code = policy.mode == Mode::stored ? rerun[judged.id()] : judged.base;
    apply_merged_acceptances(judged, base_code, policy);
    add_new_breach(judged, base_code);
    std::move(judged.report.findings.begin(), judged.report.findings.end(), std::back_inserter(findings));
  }
  findings.insert(findings.end(), policy.findings.begin(), policy.findings.end());
  apply_acceptances(policy.acceptances, findings, policy.mode);
  for (Finding& finding : findings) {
    if (finding.kind == FindingKind::unused_accept && finding.file.empty())
      finding.file = verdict.head.suite.path;
  }
  std::stable_sort(findings.begin(), findings.end(), is_worse);
}

std::string reproducing_command(const JudgedCase& judged, std::string command) {
  std::vector<std::string> ids =
      judged.head != nullptr ? judged.head->needs_earlier : std::vector<std::string>();
  ids.push_back(judged.id());
  for (const std::string& id : ids) command += " --filter " + shell_quote(id);
  return command;
}

void add_cases(Verdict& verdict, std::vector<JudgedCase>& cases, const Policy& policy) {
  std::set<std::string_view> failed;
  std::map<std::string_view, const Finding*> not_compared;
  for (const Finding& finding : verdict.findings) {
    if (finding.fails()) failed.insert(finding.case_id);
    if (finding.leaves_undecided()) not_compared.emplace(finding.case_id, &finding);
  }
  verdict.cases.reserve(cases.size());
  for (JudgedCase& judged : cases) {
    CaseVerdict& one = verdict.cases.emplace_back();
    one.id = judged.id();
    const bool open = (judged.report.speed_open || judged.report.call_time_open) && !judged.allow_undecided;
    one.outcome = failed.contains(one.id)
                      ? Outcome::fail
                      : (open || not_compared.contains(one.id) ? Outcome::undecided : Outcome::pass);
    one.speed = std::move(judged.report.speed);
    if (const auto found = not_compared.find(one.id); found != not_compared.end()) {
      one.speed = {
          .note = found->second->message,
          .remedy = "Make the base run or, if this change is the fix, add an [[accept]] of base-crashed."};
    }
    one.call_time = std::move(judged.report.call_time);
    if (!policy.command.empty()) one.reproduce = reproducing_command(judged, policy.command);
    if (judged.base != nullptr) one.base = *judged.base;
    if (judged.head != nullptr) one.head = *judged.head;
    one.rules_in_force = judged.rules_in_force;
  }
}

std::string sampled_rows_note(const Verdict& verdict) {
  std::vector<std::string> samples;
  for (const CaseVerdict& one : verdict.cases) {
    if (!one.head || !one.head->accuracy || one.head->accuracy->held_to_base) continue;
    const std::vector<OutputError>& outputs = one.head->accuracy->outputs;
    const auto sampled =
        std::ranges::find_if(outputs, [](const OutputError& error) { return error.sample.has_value(); });
    if (sampled != outputs.end())
      samples.push_back(
          fmt::format("{} of {} rows in {}", sampled->sample->sampled, sampled->sample->rows, one.id));
  }
  if (samples.empty()) return {};
  return fmt::format(
      "{} of {} cases were compared with the reference on sampled rows, such as {} for each seed. The other "
      "rows "
      "were checked to be written and finite; a paired run compares them with the base's.",
      samples.size(), verdict.cases.size(), samples.front());
}

std::string unchecked_values_note(const Verdict& verdict) {
  std::vector<std::string_view> ids;
  for (const CaseVerdict& one : verdict.cases) {
    if (one.head && one.head->has_unchecked_values()) ids.push_back(one.id);
  }
  if (ids.empty()) return {};
  return fmt::format("The values of {} were not checked, such as {}: the operator has no reference. {}",
                     format_count(ids.size(), "case"), ids.front(),
                     verdict.mode == Mode::paired ? "It is new, or the sides could not share their buffers."
                                                  : "A paired run compares them with the base's.");
}

void note_method(Verdict& verdict, const Policy& policy) {
  const auto learned = std::count_if(verdict.cases.begin(), verdict.cases.end(), [&](const CaseVerdict& one) {
    return policy.mode == Mode::stored && policy.learned_thresholds.contains(one.id) && one.head &&
           !one.head->rules.stored_threshold && one.speed.ratio;
  });
  if (learned > 0) {
    verdict.notes.push_back(
        fmt::format("{} of {} cases have a threshold learned from their noise in the history.", learned,
                    verdict.cases.size()));
  }
  const auto excused = std::count_if(verdict.cases.begin(), verdict.cases.end(), [&](const CaseVerdict& one) {
    const auto has_level = [&](FindingKind kind) {
      return accepted_level(policy.merged_acceptances, kind, one.id) > 0;
    };
    return policy.mode == Mode::stored &&
           (has_level(FindingKind::slower) || has_level(FindingKind::less_accurate) ||
            has_level(FindingKind::more_memory));
  });
  if (excused > 0) {
    verdict.notes.push_back(fmt::format(
        "{} of {} cases are judged against a level that was accepted after the baseline was recorded. "
        "`opgate baseline update` ends that.",
        excused, verdict.cases.size()));
  }
  const auto by_threshold =
      std::count_if(verdict.cases.begin(), verdict.cases.end(),
                    [](const CaseVerdict& one) { return one.speed.ratio && !one.speed.low; });
  if (by_threshold > 0) {
    verdict.notes.push_back(
        fmt::format("{} of {} cases have one number a side, so the threshold alone decides.", by_threshold,
                    verdict.cases.size()));
  }
  if (std::string note = sampled_rows_note(verdict); !note.empty()) verdict.notes.push_back(std::move(note));
  if (std::string note = unchecked_values_note(verdict); !note.empty())
    verdict.notes.push_back(std::move(note));
  std::vector<const Finding*> other_inputs;
  for (const Finding& finding : verdict.findings) {
    if (finding.kind == FindingKind::new_case && finding.metric == Metric::inputs)
      other_inputs.push_back(&finding);
  }
  if (!other_inputs.empty()) {
    verdict.notes.push_back(fmt::format("The errors of {} are not of the same inputs. {}: {}",
                                        format_count(other_inputs.size(), "test"),
                                        other_inputs.front()->case_id, other_inputs.front()->message));
  }
  const auto is_environmental = [](const Finding& finding) {
    return finding.environmental && origin_of(finding.case_id) != Origin::test;
  };
  if (std::any_of(verdict.findings.begin(), verdict.findings.end(), is_environmental)) {
    verdict.notes.emplace_back(
        "Findings that the base also has on this machine are attributed to the environment, and do not fail "
        "this change. A run without a base still fails on them.");
  }
}

}  // namespace

bool leans_on_merged_acceptances(const Verdict& verdict, const Policy& policy) {
  const auto is_of_code = [](const Finding& one) {
    return one.accepted && one.kind != FindingKind::baseline_worsened && one.kind != FindingKind::missing &&
           !is_growth(one.kind);
  };
  return std::ranges::any_of(verdict.findings, [&](const Finding& finding) {
    const auto lets_through = [&](const Acceptance& acceptance) { return covers(acceptance, finding); };
    return is_of_code(finding) && std::ranges::none_of(policy.acceptances, lets_through);
  });
}

Verdict judge(const Result* base, const Result& head, const Policy& policy) {
  Verdict verdict{.mode = policy.mode, .head = head.info};
  if (base != nullptr) verdict.base = base->info;
  std::vector<JudgedCase> cases;
  if (policy.mode != Mode::audit) {
    const bool compared = base != nullptr && policy.mode != Mode::limits;
    if (compared && !base->cases.empty()) require_same_device(base->info, head.info);
    cases = judge_cases(base, head, policy);
    if (compared) weigh_environment(verdict, cases, *base, head, policy);
  }
  gather_findings(verdict, cases, policy);
  add_cases(verdict, cases, policy);
  for (std::string& gap : gaps_in(verdict)) verdict.notes.push_back(std::move(gap));
  note_method(verdict, policy);
  verdict.operators = summarise_operators(verdict);
  verdict.outcome = outcome_of(verdict);
  return verdict;
}

}  // namespace opgate::judge
