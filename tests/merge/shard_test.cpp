#include "suite/shard.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "merge/merge.h"
#include "support/error.h"

namespace opgate {
namespace {

/// A cost of 0 stands for a case that the baseline lacks.
struct CostedSuite {
  std::vector<Case> cases;
  Result baseline;

  explicit CostedSuite(const std::vector<std::uint8_t>& costs) {
    for (const std::uint8_t cost : costs) {
      cases.push_back({.id = fmt::format("sum/own/f32/n={}", cases.size())});
      if (cost > 0) baseline.cases.push_back({.id = cases.back().id, .cost_s = cost});
    }
  }

  [[nodiscard]] std::vector<merge::Part<Result>> shards(int count) const {
    std::vector<merge::Part<Result>> parts;
    for (int index = count; index >= 1; --index) {
      Shard shard{index, count};
      Result& result = parts.emplace_back().document;
      for (const Case& taken : suite::take_shard(cases, shard, &baseline))
        result.cases.push_back({.id = taken.id});
      result.info.selection.shard = shard;
    }
    return parts;
  }
};

/// RapidCheck prints the seed of a failure, and RC_PARAMS="seed=N" repeats it.
TEST(Shards, PartitionTheSuiteAndMergeBackIntoIt) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& costs) {
    const CostedSuite whole(costs);
    const Result merged = merge::merge_results(whole.shards(*rc::gen::inRange(1, 12)));
    RC_ASSERT(std::equal(merged.cases.begin(), merged.cases.end(), whole.cases.begin(), whole.cases.end(),
                         [](const CaseResult& a, const Case& b) { return a.id == b.id; }));
  }));
}

TEST(Shards, DifferInCostByAtMostOneCase) {
  EXPECT_TRUE(rc::check([](std::vector<std::uint8_t> costs) {
    costs.push_back(1);
    std::erase(costs, 0);
    const CostedSuite whole(costs);
    const auto known = index_by_id(whole.baseline);
    std::vector<double> loads;
    for (const auto& part : whole.shards(*rc::gen::inRange(1, 12))) {
      loads.push_back(0);
      for (const CaseResult& taken : part.document.cases) loads.back() += known.at(taken.id)->cost_s.value();
    }
    const auto [least, most] = std::minmax_element(loads.begin(), loads.end());
    RC_ASSERT(*most - *least <= *std::max_element(costs.begin(), costs.end()));
  }));
}

TEST(Shards, SplitByDifferentBaselinesDoNotMerge) {
  auto parts = CostedSuite({9, 1, 1, 1}).shards(2);
  parts[0] = CostedSuite({1, 1, 1, 9}).shards(2)[0];
  EXPECT_THROW(merge::merge_results(parts), Error);
}

TEST(Shards, CountFromOne) {
  EXPECT_EQ(suite::parse_shard("2/8"), (Shard{2, 8}));
  for (const char* text : {"0/8", "9/8", "2", "2/", "a/b", "1/2/3", "-1/2", "1/99999999999"}) {
    EXPECT_THROW(suite::parse_shard(text), Error) << text;
  }
}

}  // namespace
}  // namespace opgate
