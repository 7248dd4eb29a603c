#include <cmath>

#include "samples.h"

namespace opgate::judge {
namespace {

using enum FindingKind;

OutputError& first_output(CaseResult& measured) {
  return measured.accuracy->outputs[0];
}

TEST(Limits, GiveTheErrorAndTheLimit) {
  EXPECT_TRUE(own_findings(case_with_error(1e-3)).empty());
  const std::vector<Finding> findings = own_findings(case_with_error(2.6e-2));
  ASSERT_EQ(kinds_of(findings), Kinds{over_tolerance});
  EXPECT_EQ(findings[0].message, "The rel_l2 error of out is 0.026, 26 times the limit of 1e-3.");
  EXPECT_NEAR(*findings[0].size, 25, 1e-9);
}

TEST(Limits, OfTheSuiteEachReplaceTheirOwnDefaultAlone) {
  CaseResult measured = case_with_error(2e-2);
  measured.rules.tolerance.rel_l2 = 0.1;
  EXPECT_TRUE(own_findings(measured).empty());
  first_output(measured).scaled = 3;
  EXPECT_EQ(name_of(own_findings(measured).at(0).metric), "scaled");
}

TEST(Limits, AreNotMetByNaN) {
  EXPECT_EQ(kinds_of(own_findings(case_with_error(NAN))), Kinds{over_tolerance});
}

TEST(Limits, OfAnExactProbeCannotBeLoosened) {
  CaseResult measured = case_with_error(1e-7);
  measured.rules.tolerance = {1, 100};
  measured.accuracy->outputs.push_back(
      {.output = "out", .probe = "tail", .rel_l2 = {1e-9}, .max_abs = 1, .exact = true});
  EXPECT_THAT(own_findings(measured).at(0).message,
              HasSubstr("out on the tail probe must equal the reference"));
  measured.rules.checks.probes = false;
  EXPECT_TRUE(own_findings(measured).empty());
}

TEST(Faults, FailAndOnlyDeterminismCanBeSwitchedOff) {
  CaseResult measured{.faults = {{out_of_bounds, "wrote past out"}, {nondeterministic, "two runs differ"}}};
  EXPECT_EQ(kinds_of(own_findings(measured)), (Kinds{out_of_bounds, nondeterministic}));
  measured.rules.checks = {false, false, false, false, false, false};
  EXPECT_EQ(kinds_of(own_findings(measured)), Kinds{out_of_bounds});
}

TEST(Status, GivesTheCause) {
  EXPECT_EQ(own_findings({.status = CaseStatus::crashed, .message = "SIGSEGV"}).at(0).message,
            "The case crashed: SIGSEGV.");
  EXPECT_EQ(kinds_of(own_findings({.status = CaseStatus::timed_out})), Kinds{timed_out});
}

TEST(Fallback, IsFoundUnlessAKernelThatRanMatches) {
  CaseResult measured{.rules = {.expect_kernel = "flash_*"}};
  EXPECT_EQ(kinds_of(own_findings(measured)), Kinds{fallback});
  measured.kernels = {"plain", "copy"};
  EXPECT_THAT(own_findings(measured).at(0).message, HasSubstr("but plain did"));
  measured.kernels.emplace_back("flash_fwd");
  EXPECT_TRUE(own_findings(measured).empty());
  EXPECT_TRUE(own_findings({.rules = measured.rules, .reported_kernel = "flash_v2"}).empty());
}

TEST(Drift, NeedsTheFactorAndTheFloor) {
  const auto found = [](double before, double after) {
    return kinds_of(judge_one(case_with_error(before), case_with_error(after)).findings);
  };
  EXPECT_EQ(found(1e-5, 1.4e-5), Kinds{});
  EXPECT_EQ(found(1e-5, 2e-5), Kinds{less_accurate});
  EXPECT_EQ(found(1e-5, 3e-5), Kinds{less_accurate});
  EXPECT_EQ(found(1e-7, 9e-7), Kinds{error_changed});
  EXPECT_EQ(found(3e-5, 1e-5), Kinds{more_accurate});
  EXPECT_EQ(found(0, 1e-5), Kinds{less_accurate});
  EXPECT_EQ(found(0, 0), Kinds{});
}

TEST(Drift, TakesItsFactorFromTheSuite) {
  const auto found = [](double factor, double after) {
    CaseResult head = case_with_error(after);
    head.rules.drift_factor = factor;
    return kinds_of(judge_one(case_with_error(1e-5), head).findings);
  };
  EXPECT_EQ(found(1.2, 1.4e-5), Kinds{less_accurate});
  EXPECT_EQ(found(4, 3e-5), Kinds{});
}

TEST(Drift, SeesAnErrorThatHasGainedASignUnderTheFloorToo) {
  const auto found = [](double outward_before, double outward_after) {
    CaseResult base = case_with_error(1e-7);
    CaseResult head = case_with_error(1.5e-7);
    base.accuracy->outputs[0].bias = {.inexact = 1000, .outward = outward_before};
    head.accuracy->outputs[0].bias = {.inexact = 1000, .outward = outward_after};
    return kinds_of(judge_one(base, head).findings);
  };
  EXPECT_EQ(found(0.02, -1), Kinds{less_accurate});
  EXPECT_EQ(found(0.02, -0.1), Kinds{});
  EXPECT_EQ(found(-1, -1), Kinds{});
}

TEST(Drift, GivesBothErrorsAndTheNewKernelAndIsNeverFaster) {
  CaseResult base = case_with_error(1.6e-7);
  CaseResult head = case_with_error(2.6e-4, 3e4);
  base.kernels = {"sgemm"};
  head.kernels = {"tf32gemm"};
  first_output(head).floor = 1;
  const Verdict verdict = judge_one(base, head);
  ASSERT_EQ(kinds_of(verdict.findings), (Kinds{less_accurate, kernel_changed}));
  EXPECT_THAT(verdict.findings[0].message, HasSubstr("times, from 1.6e-7 to 2.6e-4"));
  EXPECT_EQ(verdict.findings[0].evidence, "The kernel is now tf32gemm; it was sgemm.");
  EXPECT_NE(verdict.cases[0].speed.verdict, SpeedVerdict::faster);
}

TEST(Kernels, ThatAreRenamedPassAndThatSwapPlacesAreNoChange) {
  CaseResult base = timed_case({1e5});
  CaseResult head = base;
  base.kernels = {"a", "b"};
  head.kernels = {"b", "a"};
  EXPECT_TRUE(judge_one(base, head).findings.empty());
  head.kernels = {"a", "c"};
  EXPECT_EQ(kinds_of(judge_one(base, head).findings), Kinds{kernel_changed});
  EXPECT_EQ(judge_one(base, head).outcome, Outcome::pass);
}

TEST(Memory, MayGrowByFivePercentOrAMebibyte) {
  const auto outcome = [](std::int64_t before_kib, std::int64_t after_kib) {
    CaseResult base = timed_case({1e5});
    CaseResult head = base;
    base.peak_memory = before_kib << 10U;
    head.peak_memory = after_kib << 10U;
    return judge_one(base, head).outcome;
  };
  EXPECT_EQ(outcome(0, 1024), Outcome::pass);
  EXPECT_EQ(outcome(0, 1025), Outcome::fail);
  EXPECT_EQ(outcome(100'000, 104'000), Outcome::pass);
  EXPECT_EQ(outcome(100'000, 106'000), Outcome::fail);
}

TEST(AbovePeak, AllowsForTheCache) {
  const Device device{
      .cache_bytes = 50'000'000, .bytes_per_s_limit = 3e12, .flops_per_s_limit = {{"f32", 6e13}}};
  const auto noticed = [&](double flops, double bytes) {
    return peak_notice({.id = "gemm/x/f32/m=1", .time_ns = Estimate{1e4}, .flops = flops, .bytes = bytes},
                       device)
        .has_value();
  };
  EXPECT_FALSE(noticed(5e8, 7e7));
  EXPECT_TRUE(noticed(7e8, 0));
  EXPECT_TRUE(noticed(0, 9e7));
}

}  // namespace
}  // namespace opgate::judge
