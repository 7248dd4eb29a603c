#include "report/figures.h"

#include <gtest/gtest.h>

#include "report/table.h"
#include "report/units.h"

namespace opgate::report {
namespace {

CaseVerdict timed_case(const std::string& id, double ns, bool library) {
  return {.id = id, .head = CaseResult{.id = id, .time_ns = Estimate{ns}, .library = library}};
}

TEST(Units, RoundingCarriesIntoTheNextUnit) {
  EXPECT_EQ(format_time(999.4), "999 ns");
  EXPECT_EQ(format_time(999.6), "1.00 µs");
  EXPECT_EQ(format_time(9'996), "10.0 µs");
  EXPECT_EQ(format_time(Estimate{2e9, 1.99e9, 2.04e9}), "2.00 s ±2.0%");
  EXPECT_EQ(format_bytes(32 << 20), "32.0 MiB");
  EXPECT_EQ(format_change(0.9999), "0.0%");
  EXPECT_EQ(format_error(2.61e-4), "2.6e-4");
}

TEST(Figures, TheShareOfPeakIsThatOfWhatBinds) {
  const Device device{.peak_bytes_per_s = 1e12, .peak_flops_per_s = {{"f32", 1e13}}};
  CaseResult measured{.id = "gemm/own/f32/m=1", .time_ns = Estimate{1000}, .flops = 2e6, .bytes = 5e5};
  EXPECT_DOUBLE_EQ(share_of_peak(measured, device).value(), 0.5);
  measured.flops = 8e6;
  EXPECT_DOUBLE_EQ(share_of_peak(measured, device).value(), 0.8);
  measured.id = "gemm/own/f16/m=1";
  EXPECT_FALSE(share_of_peak(measured, device));
}

TEST(Figures, PyTorchIsTheYardstickWhereThereAreSeveral) {
  const Verdict verdict{
      .cases = {timed_case("sum/cub/f32/n=1", 200, true), timed_case("sum/torch/f32/n=1", 300, true),
                timed_case("sum/own/f32/n=1", 100, false), timed_case("sum/own/f32/n=2", 100, false)}};
  const Yardsticks yardsticks(verdict);
  EXPECT_DOUBLE_EQ(yardsticks.speed_up(*verdict.cases[0].head).value().factor, 1.5);
  EXPECT_FALSE(yardsticks.speed_up(*verdict.cases[1].head));
  EXPECT_EQ(yardsticks.speed_up(*verdict.cases[2].head).value().over, "torch");
  EXPECT_FALSE(yardsticks.speed_up(*verdict.cases[3].head));
}

TEST(Figures, AKernelKeepsItsTemplateArguments) {
  EXPECT_EQ(short_kernel("void (anonymous namespace)::add<float, (int)4>(float*, void (*)(int))"),
            "add<float, (int)4>");
  EXPECT_EQ(short_kernel("Memcpy DtoD (Device -> Device)"), "Memcpy DtoD (Device -> Device)");
}

TEST(Table, AlignsAndDropsEmptyColumnsExceptInCsv) {
  Table table({{"case", Column::name}, {"unused"}, {"time", Column::figure}});
  table.add({"a,b", "", {"1.50 µs", Tone::bad}});
  table.add({"longer", "", "9 s"});
  EXPECT_EQ(table.text(), "case       time\na,b     1.50 µs\nlonger      9 s\n");
  EXPECT_NE(table.text(true).find("\x1b[1;31m1.50 µs\x1b[0m"), std::string::npos);
  EXPECT_EQ(table.markdown(), "| case | time |\n| :-- | --: |\n| `a,b` | 1.50 µs |\n| `longer` | 9 s |\n");
  EXPECT_EQ(table.csv(), "case,unused,time\n\"a,b\",,1.50 µs\nlonger,,9 s\n");
}

}  // namespace
}  // namespace opgate::report
