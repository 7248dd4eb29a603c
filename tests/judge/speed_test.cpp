#include <random>

#include "samples.h"

namespace opgate::judge {
namespace {

SpeedVerdict verdict_on(const std::vector<double>& base, const std::vector<double>& head,
                        const SpeedContext& context) {
  return judge_speed(timed_case(base), timed_case(head), context).verdict;
}

double threshold_for(const Rules& rules, const SpeedContext& context, double time_ns = 1e5) {
  CaseResult measured = timed_case({time_ns});
  measured.rules = rules;
  return judge_speed(measured, measured, context).threshold;
}

TEST(Threshold, FollowsTheDeviceAndTheKindOfComparison) {
  SpeedContext stored = gpu_context(Mode::stored);
  SpeedContext paired = gpu_context(Mode::paired);
  EXPECT_EQ(threshold_for({}, paired), 0.01);
  EXPECT_NEAR(threshold_for({}, paired, 1500), 0.05, 1e-4);
  EXPECT_EQ(threshold_for({}, stored), 0.10);
  stored.same_card = true;
  EXPECT_EQ(threshold_for({}, stored), 0.04);
  stored.device = paired.device = DeviceKind::cpu;
  EXPECT_EQ(threshold_for({}, stored), 0.15);
  EXPECT_EQ(threshold_for({}, paired), 0.05);
}

TEST(Threshold, OfAStoredBaselineAllowsForTheTwoSpeedsOfAShortKernel) {
  SpeedContext stored = gpu_context(Mode::stored);
  stored.base_timer = stored.head_timer = Timer::cupti;
  const auto expect_minimum = [&] {
    EXPECT_EQ(verdict_on({2776}, {3089}, stored), SpeedVerdict::same);
    EXPECT_EQ(verdict_on({3472}, {3936}, stored), SpeedVerdict::same);
    EXPECT_EQ(verdict_on({2776}, {3600}, stored), SpeedVerdict::slower);
  };
  expect_minimum();
  stored.same_card = true;
  expect_minimum();
  EXPECT_EQ(threshold_for({.stored_threshold = 0.05}, stored, 3000), 0.05);
  stored.learned_thresholds["sum/mine/f32/n=8"] = 0.02;
  expect_minimum();
  EXPECT_EQ(threshold_for({}, stored), 0.02);
}

TEST(Threshold, OfTheSuiteOnlyWidensAStoredOne) {
  EXPECT_EQ(threshold_for({.threshold = 0.005}, gpu_context(Mode::paired)), 0.005);
  EXPECT_EQ(threshold_for({.threshold = 0.02}, gpu_context(Mode::stored)), 0.10);
  EXPECT_EQ(threshold_for({.threshold = 0.3}, gpu_context(Mode::stored)), 0.3);
  EXPECT_EQ(threshold_for({.stored_threshold = 0.03}, gpu_context(Mode::stored)), 0.03);
}

TEST(Threshold, WidensWithAFallbackAndSaysSo) {
  SpeedContext separate = gpu_context(Mode::paired);
  separate.shared_buffers = false;
  const SpeedJudgement speed = judge_speed(timed_case({1e5}), timed_case({1.017e5}), separate);
  EXPECT_EQ(speed.verdict, SpeedVerdict::same);
  EXPECT_THAT(speed.note, HasSubstr("3% instead of 1%, since the sides did not share buffers"));
  SpeedContext events = gpu_context(Mode::paired);
  events.base_timer = events.head_timer = Timer::events;
  EXPECT_EQ(threshold_for({}, events), 0.03);
}

TEST(Threshold, IsLearnedFromHistoryUnlessTheSuiteSetsOne) {
  SpeedContext context = gpu_context(Mode::stored);
  context.learned_thresholds["sum/mine/f32/n=8"] = 0.02;
  const SpeedJudgement speed = judge_speed(timed_case({1e5}), timed_case({1.05e5}), context);
  EXPECT_EQ(speed.verdict, SpeedVerdict::slower);
  EXPECT_THAT(speed.note, HasSubstr("learned"));
  EXPECT_EQ(threshold_for({.stored_threshold = 0.2}, context), 0.2);
}

TEST(Stored, AVeryNoisyHistoryDoesNotPassAGrossSlowdown) {
  SpeedContext context = gpu_context(Mode::stored);
  context.learned_thresholds["sum/mine/f32/n=8"] = 2;
  EXPECT_EQ(verdict_on({1e5}, {1.4e5}, context), SpeedVerdict::same);
  EXPECT_EQ(verdict_on({1e5}, {2e5}, context), SpeedVerdict::undecided);
  EXPECT_EQ(verdict_on({1e5}, {4e5}, context), SpeedVerdict::slower);
}

TEST(Stored, TheLoadOfAHostDoesNotFailTheBaselinesOwnCode) {
  SpeedContext context = gpu_context(Mode::stored);
  context.code_is_baselines = true;
  EXPECT_EQ(verdict_on({1e5}, {1.3e5}, context), SpeedVerdict::slower);
  context.device = DeviceKind::cpu;
  EXPECT_EQ(verdict_on({1e5}, {1.3e5}, context), SpeedVerdict::undecided);
  EXPECT_EQ(verdict_on({1e5}, {2e5}, context), SpeedVerdict::slower);
  context.code_is_baselines = false;
  EXPECT_EQ(verdict_on({1e5}, {1.3e5}, context), SpeedVerdict::slower);
}

TEST(Paired, GivesEachVerdict) {
  const SpeedContext context = gpu_context(Mode::paired);
  EXPECT_EQ(verdict_on({1e5}, {1.005e5}, context), SpeedVerdict::same);
  EXPECT_EQ(verdict_on({1e5}, {1.02e5}, context), SpeedVerdict::slower);
  EXPECT_EQ(verdict_on({1.02e5}, {1e5}, context), SpeedVerdict::faster);
  EXPECT_EQ(verdict_on({1500}, {1564}, context), SpeedVerdict::same);
  EXPECT_NEAR(*judge_speed(timed_case({1e5}), timed_case({1.02e5}), context).ratio, 1.02, 1e-9);
}

TEST(Paired, CancelsWhatBothSidesShare) {
  const CaseResult base{.runs = {steady_run(0, 1e5, 30, 0.3)}};
  const CaseResult head{.runs = {steady_run(0, 1.03e5, 30, 0.3)}};
  EXPECT_EQ(judge_speed(base, head, gpu_context(Mode::paired)).verdict, SpeedVerdict::slower);
  EXPECT_EQ(judge_speed(base, head, gpu_context(Mode::stored)).verdict, SpeedVerdict::undecided);
}

TEST(Paired, OneBiasedPairOfProcessesDoesNotFail) {
  const SpeedContext context = gpu_context(Mode::paired);
  EXPECT_EQ(verdict_on({1e5, 1e5}, {1.3e5, 1e5}, context), SpeedVerdict::same);
  EXPECT_EQ(verdict_on({1e5, 1e5, 1e5}, {1e5, 1.3e5, 1e5}, context), SpeedVerdict::same);
  EXPECT_EQ(verdict_on({1e5, 1e5}, {1.3e5, 1.03e5}, context), SpeedVerdict::slower);
  EXPECT_NE(verdict_on({1e5, 1e5}, {0.7e5, 1e5}, context), SpeedVerdict::faster);
}

TEST(Stored, NeedsMoreThanTheScatterOfProcesses) {
  const SpeedContext context = gpu_context(Mode::stored);
  const std::vector<double> quiet{1e5, 1.01e5, 0.99e5, 1e5, 1.02e5};
  const std::vector<double> restless{1e5, 1.2e5, 0.85e5, 1.1e5, 0.9e5};
  EXPECT_EQ(verdict_on(quiet, {1.08e5}, context), SpeedVerdict::same);
  EXPECT_EQ(verdict_on(quiet, {1.25e5}, context), SpeedVerdict::slower);
  EXPECT_EQ(verdict_on(quiet, {1.25e5, 1.24e5}, context), SpeedVerdict::slower);
  EXPECT_EQ(verdict_on(quiet, {2e5, 1.01e5}, context), SpeedVerdict::same);
  EXPECT_EQ(verdict_on(restless, {1.25e5}, context), SpeedVerdict::undecided);
  EXPECT_EQ(verdict_on(restless, {3e5, 3.5e5}, context), SpeedVerdict::slower);
  EXPECT_EQ(verdict_on({1e5, 1e5, 3e5, 1e5, 1e5}, {1.25e5}, context), SpeedVerdict::slower);
}

TEST(Stored, OneNumberASideGoesByTheThreshold) {
  const auto judged = [](double head_ns) {
    return judge_speed({.time_ns = Estimate{1e5}}, {.time_ns = Estimate{head_ns}}, gpu_context(Mode::stored));
  };
  EXPECT_EQ(judged(1.1e5).verdict, SpeedVerdict::same);
  EXPECT_EQ(judged(1.11e5).verdict, SpeedVerdict::slower);
  EXPECT_EQ(judged(0.9e5).verdict, SpeedVerdict::faster);
  EXPECT_FALSE(judged(1.11e5).low);
  EXPECT_THAT(judged(1.11e5).note, HasSubstr("the threshold alone decides"));
}

TEST(Disturbance, MakesACaseUndecidedAndIsNamed) {
  const auto judged = [](Mode mode, double head_ns) {
    CaseResult head = timed_case({head_ns});
    head.runs[0].disturbance = "process 42 is using the card";
    return judge_speed(timed_case({1e5}), head, gpu_context(mode));
  };
  EXPECT_EQ(judged(Mode::stored, 3e5).verdict, SpeedVerdict::undecided);
  EXPECT_THAT(judged(Mode::stored, 3e5).note, HasSubstr("process 42"));
  EXPECT_EQ(judged(Mode::paired, 1.1e5).verdict, SpeedVerdict::undecided);
  EXPECT_EQ(judged(Mode::paired, 1e5).verdict, SpeedVerdict::same);
  EXPECT_EQ(judged(Mode::paired, 2e5).verdict, SpeedVerdict::slower) << "a neighbour hits both sides alike";
}

TEST(Disturbance, OfOneRunLeavesTheOthersToDecide) {
  CaseResult head = timed_case({3e5, 1.3e5});
  head.runs[0].disturbance = "thermal slowdown";
  EXPECT_NEAR(*judge_speed(timed_case({1e5}), head, gpu_context(Mode::stored)).ratio, 1.3, 1e-6);
}

TEST(Undecided, GivesACauseAndARemedy) {
  const SpeedJudgement speed =
      judge_speed({.runs = {steady_run(0, 1e5, 20, 0.2)}}, {.runs = {steady_run(0, 1e5, 20, 0.2, 1)}},
                  gpu_context(Mode::paired));
  EXPECT_EQ(speed.verdict, SpeedVerdict::undecided);
  EXPECT_THAT(speed.note, HasSubstr("too noisy"));
  EXPECT_THAT(speed.remedy, HasSubstr("--budget"));
}

TEST(Timers, AreNeverMixed) {
  SpeedContext context = gpu_context(Mode::stored);
  context.head_timer = Timer::events;
  const SpeedJudgement speed = judge_speed(timed_case({1500}), timed_case({4000}), context);
  EXPECT_EQ(speed.verdict, SpeedVerdict::undecided);
  EXPECT_FALSE(speed.ratio);
}

TEST(CallTime, FailsInPairedRunsAloneAndOnlyOverEightMicroseconds) {
  const auto judged = [](double call_ns, Mode mode) {
    CaseResult head = timed_case({1e5});
    for (Block& block : head.runs[0].blocks) block.call_ns = call_ns;
    return judge_one(timed_case({1e5}), head, {.mode = mode});
  };
  EXPECT_EQ(judged(12'000, Mode::paired).outcome, Outcome::pass);
  EXPECT_EQ(judged(25'000, Mode::stored).outcome, Outcome::pass);
  const Verdict verdict = judged(25'000, Mode::paired);
  ASSERT_EQ(kinds_of(verdict.findings), Kinds{FindingKind::slower});
  EXPECT_EQ(name_of(verdict.findings[0].metric), "call_ns");
}

TEST(CallTime, AddedHostWorkNeverPassesOnTheFewestBlocksOfANoisyHost) {
  std::map<Outcome, int> outcomes;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::lognormal_distribution<double> call_ns(std::log(5000), 0.3);
    const auto side = [&](double added_ns) {
      CaseResult measured{.id = "sum/mine/f32/n=8", .runs = {steady_run(0, 5000, 6)}};
      for (Block& block : measured.runs[0].blocks) block.call_ns = call_ns(random) + added_ns;
      return measured;
    };
    const CaseResult base = side(0);
    ++outcomes[judge_one(base, side(20'000), {.mode = Mode::paired}).outcome];
  }
  EXPECT_EQ(outcomes[Outcome::pass], 0);
  EXPECT_GT(outcomes[Outcome::fail], 0);
}

}  // namespace
}  // namespace opgate::judge
