#include "stats/summary.h"

#include <gtest/gtest.h>

#include <cmath>

#include "stats/contrast.h"

namespace opgate::stats {
namespace {

opgate::Run run_with(std::int64_t index, const std::vector<double>& block_times) {
  opgate::Run run{.index = index};
  for (const double time : block_times) run.blocks.push_back({std::ssize(run.blocks), {time}, time * 2});
  return run;
}

TEST(TrimmedMean, DropsAFifthAtEachEnd) {
  const Location location = trimmed_mean({1000, 2, 3, 4, 5, 6, 7, 8, 9, -1000});
  EXPECT_DOUBLE_EQ(location.centre, 5.5);
  EXPECT_EQ(location.dof, 5);
  // Winsorised: 3 3 3 4 5 6 7 8 8 8, whose squares about 5.5 sum to 42.5; six values are kept.
  EXPECT_NEAR(location.uncertainty().error, std::sqrt(42.5 / (6 * 5)), 1e-12);
}

TEST(Uncertainty, FollowsStudent) {
  EXPECT_NEAR((Uncertainty{2, 10}.margin(0.025)), 2 * 2.228139, 1e-5);
  EXPECT_TRUE(std::isinf(Uncertainty{0, 0}.margin(0.025)));
  EXPECT_NEAR(combine({3, 9}, {3, 9}).dof, 18, 1e-9);
}

TEST(Summary, OneNumberIsItselfWithoutAnInterval) {
  EXPECT_EQ(summarise_time({run_with(0, {100})}), Estimate{100});
  EXPECT_EQ(summarise_call_time({run_with(0, {100})}), Estimate{200});
  EXPECT_FALSE(summarise_time({}));
}

TEST(Summary, ShrugsOffAnOutlier) {
  EXPECT_EQ(summarise_time({run_with(0, {100, 100, 100, 100, 9000})}), (Estimate{100, 100, 100}));
}

TEST(Summary, CountsEachProcessOnceAndTheirScatterToo) {
  const Estimate time =
      *summarise_time({run_with(0, std::vector(100, 100.0)), run_with(1, std::vector(5, 121.0))});
  EXPECT_DOUBLE_EQ(time.value, 110);
  EXPECT_LT(time.low, 100);
  EXPECT_GT(time.high, 121);
}

TEST(Summary, UsesTheSamplesOfALoneBlock) {
  const Estimate time = *summarise_time({opgate::Run{.blocks = {{0, {99, 100, 101, 100, 98, 102}}}}});
  EXPECT_NEAR(time.value, 100, 0.01);
  EXPECT_GT(time.low, 97);
}

TEST(Evidence, NeverGrowsOnAverageWithFairSigns) {
  const std::vector<double> sizes{0.001, 0.01, 0.03, 0.5, 0.02, 0.004};
  const unsigned patterns = 1U << sizes.size();
  double mean = 0;
  for (unsigned signs = 0; signs < patterns; ++signs) {
    Pair pair{sizes};
    for (std::size_t i = 0; i < sizes.size(); ++i) pair.differences[i] *= (signs >> i & 1U) != 0 ? 1 : -1;
    mean += evidence_above_zero({pair}, 0.01) / patterns;
  }
  EXPECT_NEAR(mean, 1, 1e-12);
}

}  // namespace
}  // namespace opgate::stats
