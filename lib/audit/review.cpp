#include "audit/review.h"

#include <algorithm>
#include <set>

#include "audit/case_list.h"
#include "audit/test_sources.h"
#include "baseline/acceptances.h"
#include "baseline/learned_catalog.h"
#include "judge/accept.h"
#include "judge/comparison.h"
#include "judge/findings.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/units.h"

namespace opgate::audit {
namespace {

std::string head_commit(const repo::WorkTree& work_tree) {
  return work_tree.objects() != nullptr ? work_tree.objects()->git().find_commit("HEAD").value_or("") : "";
}

/// Acceptances that followed each other multiply, so the refresh of a baseline may take them all at once.
void accept_up_to_level(Finding& finding, std::vector<Acceptance> merged) {
  const std::vector<Acceptance> steps = merged;
  for (Acceptance& acceptance : merged) {
    if (judge::is_growth(acceptance.finding) && acceptance.cases == finding.case_id)
      acceptance.up_to = judge::accepted_level(steps, acceptance.finding, finding.case_id);
  }
  judge::accept_if_covered(finding, merged);
}

/// The ids against which unused acceptances are found. A shard takes all selected ids, since `merge` counts
/// an acceptance as used unless every shard reports it.
std::vector<std::string> ids_asked_for(const Result& run, const std::vector<Case>& listed) {
  std::vector<std::string> ids = transformed(run.cases, &CaseResult::id);
  const Selection& selection = run.info.selection;
  for (const Case& c : listed) {
    if (selection.shard && judge::is_selected(c.id, c.tags, selection)) ids.push_back(c.id);
  }
  return ids;
}

/// An acceptance for cases that this run left out is not unused.
void drop_for_other_cases(judge::Policy& policy, const std::vector<Case>& listed,
                          const std::vector<std::string>& asked) {
  std::erase_if(policy.acceptances, [&](const Acceptance& acceptance) {
    const auto named = [&](const std::string& id) { return glob_match(acceptance.cases, id); };
    return std::any_of(listed.begin(), listed.end(), [&](const Case& c) { return named(c.id); }) &&
           std::none_of(asked.begin(), asked.end(), named) &&
           std::none_of(policy.findings.begin(), policy.findings.end(),
                        [&](const Finding& f) { return judge::names(acceptance, f); });
  });
}

/// A glob that accepted the removal of some cases must not excuse the later loss of those that stayed.
void drop_removals_of_listed_cases(std::vector<Acceptance>& merged, const std::vector<Acceptance>& as_written,
                                   const std::vector<Case>& listed) {
  std::set<std::string_view> stayed;
  for (const Case& c : listed) {
    if (c.skip.empty()) stayed.insert(c.id);
  }
  const auto is_removal = [](const Acceptance& one) { return one.finding == FindingKind::case_removed; };
  for (const Acceptance& acceptance : as_written) {
    if (is_removal(acceptance)) stayed.erase(acceptance.cases);
  }
  std::erase_if(merged, [&](const Acceptance& one) { return is_removal(one) && stayed.contains(one.cases); });
}

}  // namespace

Review::Review(ReviewRequest request)
    : request_(std::move(request)), snapshots_(request_.location), head_(snapshots_.now()) {
  if (request_.base) {
    read_base(*request_.base);
    settled_ = base_.suite.acceptances;
    return;
  }
  // With no base named, the change is what has not been committed.
  base_ = head_;
  base_commit_ = head_commit(snapshots_.work_tree());
  if (base_commit_.empty() || head_.suite.acceptances.empty()) return;
  const Snapshot committed = snapshots_.at(base_commit_, snapshots_.work_tree().suite_file(), notes_);
  settled_ = baseline::added_acceptances(
      baseline::added_acceptances(committed.suite.acceptances, head_.suite.acceptances),
      head_.suite.acceptances);
}

void Review::read_base(const repo::Base& base) {
  std::unique_ptr<repo::Tree> tree;
  if (base.folder.empty()) {
    base_commit_ = base.commit;
    tree = std::make_unique<repo::CommitTree>(snapshots_.work_tree().require_objects("a base commit"),
                                              base.commit);
    base_ = snapshots_.at(base.commit, snapshots_.work_tree().suite_file_at(base.commit), notes_);
    if (!base.how.empty())
      notes_.push_back(fmt::format("The base is {}, {}.", short_commit(base.commit), base.how));
  } else {
    base_snapshots_.emplace(suite::Location{base.folder / base.suite_name, base.folder});
    base_commit_ = head_commit(base_snapshots_->work_tree());
    tree = std::make_unique<repo::FolderTree>(base.folder, head_.folder());
    base_ = snapshots_.read(*tree, repo::path_in(head_.folder(), base.suite_name));
  }
  if (head_.has_suite() && !base_.has_suite())
    notes_.emplace_back("The base has no suite file, so it has no limits to compare with.");
  source_changes_ = watched_changes(snapshots_.work_tree(), *tree, base_, head_, request_.watch, notes_);
  base_tree_ = std::move(tree);
}

void Review::check_filters() const {
  if (request_.filters.empty()) return;
  std::vector<Case> cases;
  for (const Snapshot* snapshot : {&base_, &head_}) {
    for (const DeviceKind device : device_kinds)
      append(cases, baseline::cases_of(*snapshot, request_.catalog, device));
    for (const auto& [name, record] : snapshot->baselines) {
      for (const CaseResult& measured : record.result().cases) cases.push_back({measured.id});
    }
  }
  suite::select(std::move(cases), {request_.filters});
}

const Result* Review::baseline(const Device& device) const {
  for (const Snapshot* snapshot : {&base_, &head_}) {
    const auto found = snapshot->baselines.find(device_slug(device));
    if (found != snapshot->baselines.end()) return &found->second.result();
  }
  return nullptr;
}

const std::vector<Acceptance>& Review::merged_acceptances(const std::string& baseline) {
  const auto [entry, is_new] = merged_.try_emplace(baseline);
  std::vector<Acceptance>& merged = entry->second;
  if (!is_new) return merged;
  Snapshot snapshot = base_;
  if (base_snapshots_) snapshot.suite_file = base_snapshots_->work_tree().suite_file();
  merged = baseline::newer_than_baseline(base_snapshots_ ? *base_snapshots_ : snapshots_, base_commit_,
                                         snapshot, baseline, settled_);
  // An acceptance of a worse baseline covered the refresh in its own change, so it excuses no later one.
  std::erase_if(merged, [](const Acceptance& one) { return one.finding == FindingKind::baseline_worsened; });
  if (merged.empty()) return merged;
  drop_removals_of_listed_cases(
      merged, settled_, baseline::cases_of(base_, request_.catalog, base_.baselines.at(baseline).kind()));
  const auto is_boundless = [](const Acceptance& one) { return judge::is_growth(one.finding) && !one.up_to; };
  if (const auto boundless = std::find_if(merged.begin(), merged.end(), is_boundless);
      boundless != merged.end()) {
    notes_.push_back(
        fmt::format("An [[accept]] of {} is newer than {}, but has no up_to and so sets no level to judge "
                    "against. Refresh the baseline with: opgate baseline update",
                    name_of(boundless->finding), base_.baseline_file(baseline)));
  }
  std::erase_if(merged, is_boundless);
  return merged;
}

std::vector<Acceptance> Review::new_acceptances(const std::optional<Record>& head_run) {
  std::vector<Acceptance> added = baseline::added_acceptances(settled_, head_.suite.acceptances);
  const Result* stored = head_run ? baseline(head_run->result().info.environment.device) : nullptr;
  if (request_.base || stored == nullptr) return added;
  // Without a base, it is the baseline that shows an acceptance to be spent.
  std::erase_if(added, [&](const Acceptance& acceptance) {
    const std::string digest = baseline::digest_of(acceptance);
    return std::ranges::any_of(stored->cases, [&](const auto& c) { return contains(c.acceptances, digest); });
  });
  return added;
}

judge::Policy Review::policy_from(Mode mode, const Comparison& comparison) {
  judge::Policy policy{.mode = mode, .acceptances = new_acceptances(comparison.head_run)};
  LimitChanges changes = compare(comparison);
  append(changes, source_changes_);
  if (base_tree_ && comparison.head_run)
    append(changes, changes_in_tests_that_ran(snapshots_.work_tree(), *base_tree_, head_,
                                              comparison.head_run->result(), changes));
  for (LimitChange& change : changes) {
    Finding& finding = change.finding;
    const bool selected = finding.case_id.empty() || passes_filters(request_.filters, finding.case_id);
    if (change.direction != Direction::looser || !selected) continue;
    // What shows only against a stored baseline may be an earlier change's doing, and accepted there.
    if (!change.baseline.empty()) accept_up_to_level(finding, merged_acceptances(change.baseline));
    policy.findings.push_back(std::move(finding));
  }
  return policy;
}

judge::Policy Review::policy() {
  return policy_from(Mode::audit, {base_, head_, request_.catalog, {}, {}, request_.only_device});
}

judge::Policy Review::policy(Mode mode, const Result& head_run, const Result* base_run) {
  const Device& device = head_run.info.environment.device;
  Comparison comparison{base_, head_, request_.catalog, {}, Record(head_run), request_.only_device};
  if (base_run != nullptr) comparison.base_run.emplace(*base_run);
  judge::Policy policy = policy_from(mode, comparison);
  for (Case& c : baseline::cases_of(base_, request_.catalog, device.kind))
    policy.base_rules.emplace(c.id, std::move(c.rules));
  if (policy.acceptances.empty()) return policy;
  const std::vector<std::string> asked =
      ids_asked_for(head_run, baseline::cases_of(head_, request_.catalog, device.kind));
  for (const DeviceKind kind : device_kinds)
    drop_for_other_cases(policy, baseline::cases_of(head_, request_.catalog, kind), asked);
  return policy;
}

}  // namespace opgate::audit
