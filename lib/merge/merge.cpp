#include "merge/merge.h"

#include <algorithm>
#include <cmath>

#include "judge/findings.h"
#include "judge/operators.h"
#include "judge/outcome.h"
#include "merge/runs.h"
#include "support/error.h"

namespace opgate::merge {
namespace {

ShardRun run_of(const Part<Result>& part) {
  ShardRun run{part.name, &part.document.info};
  for (const CaseResult& measured : part.document.cases) run.ids.push_back(measured.id);
  return run;
}

ShardRun run_of(const Part<Verdict>& part) {
  ShardRun run{part.name, &part.document.head};
  for (const CaseVerdict& judged : part.document.cases) {
    if (judged.head) run.ids.push_back(judged.id);
  }
  return run;
}

/// Also sorts the parts by their number, so that the order of the files changes nothing.
template <class Document>
RunInfo check_and_join(std::vector<Part<Document>>& parts) {
  std::vector<ShardRun> runs;
  runs.reserve(parts.size());
  for (const Part<Document>& part : parts) runs.push_back(run_of(part));
  require_partition(runs);
  std::vector<const RunInfo*> infos(parts.size());
  std::vector<Part<Document>> sorted(parts.size());
  const auto place = [&](std::size_t i) {
    return static_cast<std::size_t>(runs[i].info->selection.shard->index - 1);
  };
  for (std::size_t i = 0; i < parts.size(); ++i) infos[place(i)] = runs[i].info;
  RunInfo whole = joined_info(infos);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::size_t to = place(i);
    sorted[to] = std::move(parts[i]);
  }
  parts = std::move(sorted);
  return whole;
}

/// `check` pairs unasked on a runner whose environment is not the baseline's, which the others' may still be.
bool may_have_paired_unasked(const Verdict& verdict) {
  const auto is_change = [](const Finding& finding) {
    return finding.kind == FindingKind::environment_changed;
  };
  return verdict.mode == Mode::paired &&
         std::any_of(verdict.findings.begin(), verdict.findings.end(), is_change);
}

/// The shard whose mode and base stand for the whole.
const Part<Verdict>& leading_part(const std::vector<Part<Verdict>>& parts) {
  const auto stored = std::find_if(parts.begin(), parts.end(), [](const Part<Verdict>& part) {
    return part.document.mode == Mode::stored;
  });
  return stored != parts.end() ? *stored : parts.front();
}

std::optional<RunInfo> joined_base(const std::vector<Part<Verdict>>& parts) {
  const Part<Verdict>& first = leading_part(parts);
  const bool paired = first.document.mode == Mode::paired;
  std::vector<const RunInfo*> bases;
  for (const auto& [name, verdict] : parts) {
    if (first.document.mode == Mode::stored && may_have_paired_unasked(verdict)) continue;
    if (verdict.mode != first.document.mode) {
      fail("{} is a {} verdict and {} a {} one. Give every shard the same flags.", name,
           name_of(verdict.mode), first.name, name_of(first.document.mode));
    }
    if (verdict.base.has_value() != first.document.base.has_value()) {
      fail("{} was judged against a base, and {} against none. Give every shard the same --base.",
           verdict.base ? name : first.name, verdict.base ? first.name : name);
    }
    if (!verdict.base) continue;
    bases.push_back(&*verdict.base);
    if (verdict.base->source.commit != bases.front()->source.commit ||
        (!paired && verdict.base->id != bases.front()->id)) {
      fail(
          "{} was judged against another base than {}. Name the base by its commit, since a branch can move.",
          name, first.name);
    }
    if (paired) require_same_tree({first.name, bases.front()}, {name, &*verdict.base}, "base");
  }
  if (bases.empty()) return std::nullopt;
  return paired ? joined_info(bases) : *bases.front();
}

/// What is about the whole suite, such as a loosened limit, is in every shard and is kept once. An acceptance
/// is unused only where every shard found it so.
std::vector<Finding> joined_findings(const std::vector<Part<Verdict>>& parts) {
  using Key = std::tuple<FindingKind, std::string_view, std::string_view, std::string_view, int>;
  const auto key_of = [](const Finding& f) {
    const bool by_line = f.kind == FindingKind::unused_accept && f.line > 0;
    return Key{f.kind, f.case_id, by_line ? std::string_view() : f.message, f.file, f.line};
  };
  std::map<Key, std::pair<const Finding*, std::size_t>> seen;
  for (const Part<Verdict>& part : parts) {
    for (const Finding& finding : part.document.findings) {
      auto& [kept, shards] = seen[key_of(finding)];
      if (kept == nullptr || (finding.blocks() && !kept->blocks())) kept = &finding;
      ++shards;
    }
  }
  std::vector<Finding> findings;
  for (const auto& [key, entry] : seen) {
    if (entry.first->kind != FindingKind::unused_accept || entry.second >= parts.size())
      findings.push_back(*entry.first);
  }
  std::stable_sort(findings.begin(), findings.end(), judge::is_worse);
  return findings;
}

/// Leaves out each shard's notes on what it lacks, since one shard may be empty where the whole is not.
std::vector<std::string> joined_notes(const std::vector<Part<Verdict>>& parts) {
  std::vector<std::string> notes;
  for (const Part<Verdict>& part : parts) {
    const std::vector<std::string> gaps = judge::gaps_in(part.document);
    for (const std::string& note : part.document.notes) {
      if (std::count(gaps.begin(), gaps.end(), note) + std::count(notes.begin(), notes.end(), note) == 0)
        notes.push_back(note);
    }
  }
  return notes;
}

/// Those that ran, and then those that the base alone has, which every shard may have reported.
std::vector<CaseVerdict> joined_cases(std::vector<Part<Verdict>> parts) {
  std::vector<CaseVerdict> cases;
  std::map<std::string, CaseVerdict> absent;
  for (Part<Verdict>& part : parts) {
    for (CaseVerdict& judged : part.document.cases) {
      if (judged.head) {
        cases.push_back(std::move(judged));
      } else {
        absent.try_emplace(judged.id, judged);
      }
    }
  }
  std::sort(cases.begin(), cases.end(),
            [](const CaseVerdict& a, const CaseVerdict& b) { return comes_before(*a.head, *b.head); });
  for (const CaseVerdict& judged : cases) absent.erase(judged.id);
  for (auto& entry : absent) cases.push_back(std::move(entry.second));
  return cases;
}

}  // namespace

Result merge_results(std::vector<Part<Result>> parts) {
  Result whole{check_and_join(parts)};
  for (Part<Result>& part : parts) {
    std::move(part.document.cases.begin(), part.document.cases.end(), std::back_inserter(whole.cases));
  }
  std::sort(whole.cases.begin(), whole.cases.end(), comes_before);
  return whole;
}

Verdict merge_verdicts(std::vector<Part<Verdict>> parts) {
  Verdict whole{.head = check_and_join(parts)};
  whole.mode = leading_part(parts).document.mode;
  whole.base = joined_base(parts);
  whole.findings = joined_findings(parts);
  whole.notes = joined_notes(parts);
  whole.cases = joined_cases(std::move(parts));
  for (std::string& gap : judge::gaps_in(whole)) whole.notes.push_back(std::move(gap));
  whole.operators = judge::summarise_operators(whole);
  whole.outcome = judge::outcome_of(whole);
  return whole;
}

Result head_result(const Verdict& verdict) {
  Result result{verdict.head};
  for (const CaseVerdict& judged : verdict.cases) {
    if (judged.head) result.cases.push_back(*judged.head);
  }
  return result;
}

}  // namespace opgate::merge
