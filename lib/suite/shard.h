// --shard I/N: one runner's part of a suite.
#pragma once

#include "model/result.h"

namespace opgate::suite {

/// "2/8". Shards count from 1.
Shard parse_shard(std::string_view text);

/// The shard's cases, in the suite's order; none where there are more shards than cases. Fills in `of` and
/// `total_cases`. The split follows the baseline's `cost_s`, so all shards need the same baseline or none.
std::vector<Case> take_shard(std::vector<Case> cases, Shard& shard, const Result* baseline);

/// Shard::of for these ids, in whatever order.
std::string digest_of_ids(std::vector<std::string> ids);

}  // namespace opgate::suite
