#pragma once

#include <set>

#include "model/verdict.h"

namespace opgate::judge {

/// What bears on a verdict besides the two results. Pointers must outlive the call that is given the policy.
struct Policy {
  Mode mode = Mode::stored;
  /// The [[accept]] tables that this change adds.
  std::vector<Acceptance> acceptances;
  /// From an audit. They join the judge's own before acceptances are applied.
  std::vector<Finding> findings;
  /// By case id: thresholds against a stored baseline that a case's own history has set.
  std::map<std::string, double> learned_thresholds;
  /// Acceptances merged after the stored baseline was recorded. Cases are held to the level they allow.
  std::vector<Acceptance> merged_acceptances;
  /// By case id: the rules in the base's suite, which hold where `findings` has a loosening that nobody
  /// accepted. A case that is not here gets the rules that the base's result records.
  std::map<std::string, Rules> base_rules;
  /// The baseline is of these very providers in this environment, so only the machine's load is left to
  /// differ.
  bool code_is_baselines = false;

  /// With one of these the judge has three results: the stored baseline, the base's code on this machine, and
  /// the head. Where the environment differs from the baseline's, what the last two share is put down to it.
  const Result* rerun_base = nullptr;       ///< in a stored comparison
  const Result* stored_baseline = nullptr;  ///< in a paired one
  /// In a stored comparison: the base's code as it is now, to tell what merged acceptances were for.
  const Result* base_code = nullptr;

  /// Where the head is one shard: the ids of every shard's cases. A base case that none has is missing.
  std::optional<std::set<std::string>> cases_of_all_shards;

  /// Such as "opgate check --base main --paired". With a filter added, it is each case's `reproduce`.
  std::string command;
};

}  // namespace opgate::judge
