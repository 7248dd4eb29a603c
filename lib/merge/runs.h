// What shards must have in common, and the one run that they make.
#pragma once

#include "merge/merge.h"

namespace opgate::merge {

struct ShardRun {
  std::string_view name;
  const RunInfo* info;
  std::vector<std::string> ids;  ///< of the cases that it ran or skipped
};

/// An Error unless these are all the shards of one run, each once, and hold each of its cases once.
void require_partition(const std::vector<ShardRun>& shards);

/// The shards as one run that was never split. There must be at least one.
RunInfo joined_info(const std::vector<const RunInfo*>& shards);

/// The suite's order, as far as a result knows it: by line, then by id with numbers in their order.
bool comes_before(const CaseResult& a, const CaseResult& b);

/// An Error where two runs of one commit had different files. `what` is "tree" or "base".
void require_same_tree(const ShardRun& a, const ShardRun& b, std::string_view what);

}  // namespace opgate::merge
