#include <gtest/gtest.h>

#include "worker/loops.h"
#include "worker/npy.h"

namespace opgate::worker {
namespace {

double value_of(Dtype dtype, int code) {
  const auto bits = static_cast<std::uint16_t>(code);
  return load(&bits, dtype, 0);
}

struct SmallDtype {
  Dtype dtype;
  int largest_code;
  double largest;
  double smallest;
};

TEST(Dtypes, RoundToTheNearestValueAndTiesToEven) {
  for (const auto& [dtype, largest_code, largest, smallest] :
       {SmallDtype{Dtype::f16, 0x7BFF, 65504, 0x1p-24}, SmallDtype{Dtype::bf16, 0x7F7F, 0x1.fep127, 0x1p-133},
        SmallDtype{Dtype::f8e4m3, 0x7E, 448, 0x1p-9}, SmallDtype{Dtype::f8e5m2, 0x7B, 57344, 0x1p-16}}) {
    SCOPED_TRACE(dtype_name(dtype));
    EXPECT_EQ(value_of(dtype, 1), smallest);
    EXPECT_EQ(value_of(dtype, largest_code), largest);
    for (int code = 0; code < largest_code; ++code) {
      const double low = value_of(dtype, code);
      const double high = value_of(dtype, code + 1);
      const auto middle = static_cast<float>((low + high) / 2);
      ASSERT_EQ(round_to(dtype, -high), -high);
      ASSERT_EQ(round_to(dtype, std::nextafter(middle, 0.0F)), low);
      ASSERT_EQ(round_to(dtype, middle), code % 2 == 0 ? low : high);
      ASSERT_EQ(round_to(dtype, std::nextafter(middle, HUGE_VALF)), high);
    }
    EXPECT_FALSE(std::isfinite(round_to(dtype, largest * 1.2)));
    EXPECT_TRUE(std::isnan(value_of(dtype, 0xFFFF)));  // what an unwritten output holds
  }
}

Tally compared(Dtype dtype, double found, double reference, double bound = 1) {
  double room = 0;
  store(&room, dtype, 0, found);
  opgate_expected expected{};
  expected.row_count = expected.row_length = 1;
  expected.values = &reference;
  expected.bounds = &bound;
  Tally tally;
  cpu_loops().compare({dense_view(&room, dtype, {1}), expected, false}, &tally);
  return tally;
}

TEST(Comparison, ScalesAnErrorByItsBound) {
  EXPECT_EQ(compared(Dtype::f32, 3, 2, 4).maxima[Tally::largest_scaled], 0.25);
  EXPECT_EQ(compared(Dtype::f32, 3, 2, 0).maxima[Tally::largest_scaled], HUGE_VAL);
  EXPECT_EQ(compared(Dtype::f32, 2, 2, 0).maxima[Tally::largest_scaled], 0);
}

TEST(Comparison, TakesAnInfinityOrNanOnlyWhereTheReferenceHasTheSame) {
  const auto is_wrong = [](double found, double reference) {
    const Tally tally = compared(Dtype::f16, found, reference);
    return tally.sums[Tally::not_finite] + tally.sums[Tally::lost] > 0;
  };
  EXPECT_FALSE(is_wrong(NAN, NAN));
  EXPECT_FALSE(is_wrong(-HUGE_VAL, -HUGE_VAL));
  EXPECT_TRUE(is_wrong(HUGE_VAL, -HUGE_VAL));
  EXPECT_TRUE(is_wrong(NAN, 1));
  EXPECT_TRUE(is_wrong(1, NAN));
  EXPECT_EQ(compared(Dtype::f16, 1, NAN).sums[Tally::lost], 1) << "a lost NaN is not an unwritten element";
  EXPECT_EQ(compared(Dtype::f16, HUGE_VAL, 1e5).sums[Tally::overflows], 1);
}

std::uint64_t digest_of(std::vector<float> values) {
  std::uint64_t sum = 0;
  cpu_loops().digest({reinterpret_cast<char*>(values.data()), std::ssize(values) * 4}, &sum);
  return sum;
}

TEST(Digests, SeeASwapAndAnyPairOfChangedSigns) {
  const std::vector<float> values{1, 2, 3, 4, 1, 2, 0, 0};
  EXPECT_NE(digest_of({3, 4, 1, 2, 1, 2, 0, 0}), digest_of(values));
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      std::vector<float> changed = values;
      changed[i] = -changed[i];
      changed[j] = -changed[j];
      EXPECT_NE(digest_of(changed), digest_of(values)) << i << " and " << j;
    }
  }
}

}  // namespace
}  // namespace opgate::worker
