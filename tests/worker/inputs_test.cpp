// Stored errors are compared with later runs' on the same inputs, so these bits may never change.
#include "worker/inputs.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "fails_with.h"
#include "support/digest.h"
#include "worker/npy.h"

namespace opgate::worker {
namespace {

std::string drawn(std::string_view inputs, Dtype dtype, std::int64_t seed = 0, std::size_t tensor = 0) {
  constexpr std::int64_t count = 4096;
  std::vector<double> room(count);
  const PlannedTensor planned{.view = dense_view(room.data(), dtype, {count})};
  cpu_loops().fill(planned.view, recipe_for(planned, inputs, seed, tensor));
  const auto bytes = static_cast<std::size_t>(count * size_of(dtype));
  return sha256({reinterpret_cast<const char*>(room.data()), bytes}).substr(0, 16);
}

TEST(Inputs, ComeFromSplitMix64) {
  EXPECT_EQ(random_bits(0, 0), 0xE220A8397B1DCDAFULL);
  EXPECT_EQ(random_bits(0, 1), 0x6E789E6AA1B965F4ULL);
}

// The digests come from a separate implementation of the generator, in Python.
TEST(Inputs, HaveTheSameBitsInEveryRelease) {
  EXPECT_EQ(drawn("uniform", Dtype::f64), "5432f905c328f2ae");
  EXPECT_EQ(drawn("normal", Dtype::f64), "c55ae54baf9cdb9f");
  EXPECT_EQ(drawn("shifted", Dtype::f64), "72e7eb71a44e7d9d");
  EXPECT_EQ(drawn("wide", Dtype::f64), "2fb4f62a177ba8de");
  EXPECT_EQ(drawn("uniform", Dtype::f32), "977ccd1f789b6a3b");
  EXPECT_EQ(drawn("uniform", Dtype::tf32), "977ccd1f789b6a3b");
  EXPECT_EQ(drawn("uniform", Dtype::f16), "d5382883f7d41d8f");
  EXPECT_EQ(drawn("uniform", Dtype::bf16), "3e14fd5eefe00c58");
  EXPECT_EQ(drawn("uniform", Dtype::i32), "85fc081f972140ba");
  EXPECT_EQ(drawn("uniform", Dtype::f32, 1, 0), "7faaf3430ada6a3a");
  EXPECT_EQ(drawn("uniform", Dtype::f32, 0, 1), "f243b3d181cd0d60");
}

TEST(Inputs, OfAnExactProbeAreFewSignsAndNeverZeroAtTheEnds) {
  std::vector<float> values(100'000);
  const Recipe recipe{Distribution::signs, 1, 0, 1000, std::ssize(values)};
  cpu_loops().fill(dense_view(values.data(), Dtype::f32, {std::ssize(values)}), recipe);
  const auto signs =
      std::count(values.begin(), values.end(), 1) + std::count(values.begin(), values.end(), -1);
  EXPECT_NEAR(static_cast<double>(signs), 1000, 150);
  EXPECT_EQ(signs + std::count(values.begin(), values.end(), 0), std::ssize(values) - 1);
  EXPECT_EQ(std::abs(values.front() * values.back()), 2);
}

/// One string a row, with # where the pattern put its value.
std::vector<std::string> picture_of(int kind, double value, int rows, int cols) {
  std::vector<float> values(static_cast<std::size_t>(rows * cols));
  PlannedTensor planned{.view = dense_view(values.data(), Dtype::f32, {rows, cols})};
  planned.spec.pattern = kind;
  planned.spec.pattern_axis = -1;
  planned.spec.pattern_value = value;
  cpu_loops().fill(planned.view, recipe_for(planned, "uniform", 0, 0));
  std::vector<std::string> picture(rows);
  for (int i = 0; i < rows * cols; ++i) picture[i / cols] += std::isfinite(values[i]) ? '.' : '#';
  return picture;
}

TEST(Inputs, AMaskHidesAWholeFirstTileAndNeverAWholeRow) {
  for (const int cols : {1, 2, 3, 517}) {
    const std::vector<std::string> rows = picture_of(OPGATE_PATTERN_MASK, -HUGE_VAL, 60, cols);
    EXPECT_EQ(rows[0], std::string(cols - 1, '#') + '.');
    EXPECT_EQ(rows[5], '.' + std::string(cols - 1, '#'));
    for (const std::string& row : rows) EXPECT_NE(row.find('.'), std::string::npos) << cols;
  }
}

TEST(Inputs, EveryThirdLineHoldsOneNanAndBothEndsGetTheirTurn) {
  const std::vector<std::string> rows = picture_of(OPGATE_PATTERN_ONE_IN_LINE, NAN, 12, 40);
  for (std::size_t i = 0; i < rows.size(); ++i)
    EXPECT_EQ(std::ranges::count(rows[i], '#'), i % 3 == 0 ? 1 : 0);
  EXPECT_EQ(rows[3].back(), '#');
  EXPECT_EQ(rows[6].front(), '#');
}

TEST(Inputs, APatternIsRefusedInIntegersAndOnAnAxisThatIsNotThere) {
  PlannedTensor planned{.name = "x", .view = dense_view(nullptr, Dtype::i32, {4})};
  planned.spec.pattern = OPGATE_PATTERN_MASK;
  EXPECT_TRUE(fails_with("only floats", [&] { recipe_for(planned, "uniform", 0, 0); }));
  planned.view.dtype = Dtype::f32;
  planned.spec.pattern_axis = 1;
  EXPECT_TRUE(fails_with("has no axis 1", [&] { recipe_for(planned, "uniform", 0, 0); }));
}

}  // namespace
}  // namespace opgate::worker
