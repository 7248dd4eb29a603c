#include "baseline/acceptances.h"

#include <algorithm>
#include <set>

#include "baseline/compare.h"
#include "judge/accept.h"
#include "repo/commit_log.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::baseline {
namespace {

/// By case id: the acceptances that may yet turn out to be newer than its figures.
using Pending = std::map<std::string, std::vector<Acceptance>>;

std::vector<Acceptance> without_digests(std::vector<Acceptance> acceptances,
                                        const std::vector<std::string>& digests) {
  std::multiset<std::string> left(digests.begin(), digests.end());
  std::erase_if(acceptances,
                [&](const Acceptance& acceptance) { return !left.extract(digest_of(acceptance)).empty(); });
  return acceptances;
}

std::vector<Acceptance> naming_case(std::vector<Acceptance> acceptances,
                                    std::initializer_list<std::string_view> ids) {
  std::erase_if(acceptances, [&](const Acceptance& acceptance) {
    return std::ranges::none_of(ids, [&](std::string_view id) { return glob_match(acceptance.cases, id); });
  });
  return acceptances;
}

/// One [[accept]] table gives an acceptance for each of its globs. Where they overlap, it must count once.
bool of_one_table(Acceptance one, const Acceptance& other) {
  one.cases = other.cases;
  return one == other;
}

/// A change may refresh a baseline in one commit and accept the worse figure in the next. That acceptance is
/// newer than the baseline but was used up by the refresh, so it is removed from `pending`.
void spend_on_refresh(const Record& before, const Record& after, const std::string& id,
                      const std::vector<Acceptance>& held_then, std::vector<Acceptance>& pending) {
  const CaseResult* old = before.find(id);
  if (old == nullptr) return;
  for (const LimitChange& change :
       figure_changes(*old, before.result().info, *after.find(id), after.result().info, old->rules)) {
    const auto lets_through = [&](const Acceptance& acceptance) {
      return judge::covers(acceptance, change.finding);
    };
    if (change.direction != Direction::looser || std::ranges::any_of(held_then, lets_through)) continue;
    if (const auto spent = std::ranges::find_if(pending, lets_through); spent != pending.end())
      pending.erase(spent);
  }
}

bool same_figures(const CaseResult* a, const CaseResult* b) {
  return a != nullptr && b != nullptr && a->runs == b->runs && a->time_ns == b->time_ns &&
         a->accuracy == b->accuracy;
}

/// Goes back through the baseline's versions. What the suite held when a case was last refreshed is spent.
void spend_by_history(SnapshotReader& snapshots, const std::string& commit, const Snapshot& snapshot,
                      const std::string& baseline, Pending& pending) {
  repo::GitObjects& objects = *snapshots.work_tree().objects();
  const Record& stored = snapshot.baselines.at(baseline);
  std::set<std::string> open;
  for (const auto& [id, acceptances] : pending) open.insert(id);
  std::vector<std::string> problems;  // old versions that do not parse are not this change's fault
  for (const std::string& refresh :
       repo::commits_changing(objects.git(), commit, snapshot.baseline_file(baseline))) {
    const std::vector<std::string> parents = objects.parents(refresh);
    const bool cut_off = !parents.empty() && !objects.git().find_commit(parents.front());
    if (open.empty() || cut_off) return;
    const Snapshot then = snapshots.at(refresh, snapshot.suite_file, problems);
    const Snapshot earlier =
        parents.empty() ? Snapshot{} : snapshots.at(parents.front(), snapshot.suite_file, problems);
    const auto after = then.baselines.find(baseline);
    const auto before = earlier.baselines.find(baseline);
    std::erase_if(open, [&](const std::string& id) {
      if (after == then.baselines.end() || !same_figures(after->second.find(id), stored.find(id)))
        return true;
      const bool had_baseline = before != earlier.baselines.end();
      if (had_baseline && same_figures(before->second.find(id), stored.find(id))) return false;
      pending[id] = added_acceptances(then.suite.acceptances, pending[id]);
      if (had_baseline)
        spend_on_refresh(before->second, after->second, id, then.suite.acceptances, pending[id]);
      return true;
    });
  }
}

}  // namespace

std::string digest_of(const Acceptance& acceptance) {
  std::string reason = lowercase(acceptance.reason);
  std::erase_if(reason,
                [](char c) { return std::string_view(" \t\n.,;:!").find(c) != std::string_view::npos; });
  constexpr std::size_t digits = 16;
  return sha256(fmt::format("{}\n{}\n{}\n{}", acceptance.cases, name_of(acceptance.finding),
                            acceptance.up_to.value_or(-1), reason))
      .substr(0, digits);
}

std::vector<std::string> digests_for_case(const std::vector<Acceptance>& acceptances, std::string_view id) {
  return transformed(naming_case(acceptances, {id}), digest_of);
}

std::vector<Acceptance> added_acceptances(const std::vector<Acceptance>& before,
                                          std::vector<Acceptance> after) {
  return without_digests(std::move(after), transformed(before, digest_of));
}

std::vector<Acceptance> newer_than_baseline(SnapshotReader& snapshots, const std::string& commit,
                                            const Snapshot& snapshot, const std::string& baseline,
                                            const std::vector<Acceptance>& acceptances) {
  const auto stored = snapshot.baselines.find(baseline);
  if (stored == snapshot.baselines.end()) return {};
  const auto present_id = [&](const std::string& id) {
    std::string renamed = suite::current_id(snapshot.suite.renamed, id);
    return stored->second.find(renamed) == nullptr ? renamed : id;
  };
  Pending pending;
  for (const CaseResult& measured : stored->second.result().cases) {
    std::vector<Acceptance> unseen = without_digests(
        naming_case(acceptances, {measured.id, present_id(measured.id)}), measured.acceptances);
    const auto doubled = std::ranges::unique(unseen, of_one_table);
    unseen.erase(doubled.begin(), doubled.end());
    if (!unseen.empty()) pending.emplace(measured.id, std::move(unseen));
  }
  if (!pending.empty() && !commit.empty() && snapshots.work_tree().objects() != nullptr)
    spend_by_history(snapshots, commit, snapshot, baseline, pending);
  std::vector<Acceptance> newer;
  for (auto& [id, list] : pending) {
    for (Acceptance& acceptance : list) {
      for (const std::string& name : std::set{id, present_id(id)}) {
        acceptance.cases = name;
        newer.push_back(acceptance);
      }
    }
  }
  return newer;
}

}  // namespace opgate::baseline
