#include "report/figures.h"

#include <gtest/gtest.h>

namespace opgate::report {
namespace {

CaseVerdict timed_case(const std::string& id, double ns, bool library) {
  return {.id = id, .head = CaseResult{.id = id, .time_ns = Estimate{ns}, .library = library}};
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
  const LibraryTimes libraries(verdict);
  EXPECT_DOUBLE_EQ(libraries.speed_up(*verdict.cases[0].head).value().factor, 1.5);
  EXPECT_FALSE(libraries.speed_up(*verdict.cases[1].head));
  EXPECT_EQ(libraries.speed_up(*verdict.cases[2].head).value().over, "torch");
  EXPECT_FALSE(libraries.speed_up(*verdict.cases[3].head));
}

TEST(Figures, AKernelKeepsItsTemplateArguments) {
  EXPECT_EQ(short_kernel("void (anonymous namespace)::add<float, (int)4>(float*, void (*)(int))"),
            "add<float, (int)4>");
  EXPECT_EQ(short_kernel("Memcpy DtoD (Device -> Device)"), "Memcpy DtoD (Device -> Device)");
}

}  // namespace
}  // namespace opgate::report
