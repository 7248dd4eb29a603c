#include "samples.h"
#include "support/error.h"

namespace opgate::judge {
namespace {

using enum FindingKind;

Result two_cases() {
  Result result = on_gpu({timed_case({1e5}, "sum/a"), timed_case({1e5}, "gemm/b")});
  result.cases[1].tags = {"slow"};
  return result;
}

TEST(Verdict, ACaseThatAnInterruptedRunDidNotReachIsUndecidedAndNotMissing) {
  const Result base = on_gpu({timed_case({1e5}), timed_case({1e5}, "sum/mine/f32/n=9")});
  Result head = on_gpu({timed_case({1e5})});
  head.info.complete = false;
  const Verdict verdict = judge(&base, head, {});
  EXPECT_EQ(verdict.outcome, Outcome::undecided);
  EXPECT_THAT(kinds_of(verdict.findings), testing::Not(testing::Contains(FindingKind::missing)));
  EXPECT_THAT(verdict.cases.at(1).speed.note, HasSubstr("interrupted"));
}

TEST(Missing, FailsUnlessTheSelectionLeftTheCaseOut) {
  const Result base = two_cases();
  const auto outcome = [&](const Selection& selection, const Policy& policy = {}) {
    Result head = on_gpu({base.cases[0]});
    head.info.selection = selection;
    return judge(&base, head, policy).outcome;
  };
  EXPECT_EQ(outcome({}), Outcome::fail);
  EXPECT_EQ(outcome({.filters = {"sum/*"}}), Outcome::pass);
  EXPECT_EQ(outcome({.filters = {"*"}}), Outcome::fail);
  EXPECT_EQ(outcome({.tags = {"quick"}}), Outcome::pass);
  EXPECT_EQ(outcome({.tags = {"slow"}}), Outcome::fail);
  const Selection shard{.shard = Shard{1, 2}};
  EXPECT_EQ(outcome(shard, {.cases_of_all_shards = std::set<std::string>{"sum/a", "gemm/b"}}), Outcome::pass);
  EXPECT_EQ(outcome(shard, {.cases_of_all_shards = std::set<std::string>{"sum/a"}}), Outcome::fail);
}

TEST(Missing, IsACaseThatTheHeadSkips) {
  const Result base = two_cases();
  Result head = base;
  head.cases[1] = {.id = "gemm/b", .status = CaseStatus::skipped, .message = "needs sm_100"};
  EXPECT_THAT(judge(&base, head, {}).findings.at(0).message, HasSubstr("needs sm_100"));
  EXPECT_EQ(judge(&base, head, {}).outcome, Outcome::fail);
  EXPECT_EQ(judge(&head, head, {}).outcome, Outcome::pass);
}

TEST(NewCases, AndMendedOnesPassWithANotice) {
  const CaseResult slow = case_with_error(1e-7, 5e5);
  EXPECT_EQ(kinds_of(judge_one(case_with_error(0.5), slow).findings), Kinds{new_case});
  EXPECT_EQ(judge_one(case_with_error(0.5), slow).outcome, Outcome::pass);
  EXPECT_EQ(judge(nullptr, on_gpu({slow}), {.mode = Mode::paired}).outcome, Outcome::pass);
  EXPECT_EQ(judge(nullptr, on_gpu({case_with_error(0.5)}), {.mode = Mode::paired}).outcome, Outcome::fail);
}

TEST(NewCases, ThatMendASlightlyWrongBaseMayTakeTwiceItsTime) {
  EXPECT_EQ(judge_one(case_with_error(0.01), case_with_error(1e-7, 1.8e5)).outcome, Outcome::pass);
  EXPECT_EQ(kinds_of(judge_one(case_with_error(0.01), case_with_error(1e-7, 5e5)).findings), Kinds{slower});
}

TEST(BaseCrashed, IsUndecidedWithTheBasesErrorUntilThisChangeAcceptsIt) {
  const CaseResult head = case_with_error(1e-7);
  const std::vector<Acceptance> mended{
      {.cases = "*", .finding = FindingKind::base_crashed, .reason = "Mended."}};
  for (const CaseStatus status : {CaseStatus::crashed, CaseStatus::timed_out}) {
    const CaseResult base{.id = head.id, .status = status, .message = "no such symbol"};
    const Verdict verdict = judge_one(base, head, {.mode = Mode::paired});
    EXPECT_EQ(verdict.outcome, Outcome::undecided);
    EXPECT_THAT(verdict.findings.at(0).message, HasSubstr("no such symbol"));
    EXPECT_EQ(judge_one(base, head, {.mode = Mode::paired, .acceptances = mended}).outcome, Outcome::pass);
    EXPECT_EQ(judge_one(base, head, {.mode = Mode::paired, .merged_acceptances = mended}).outcome,
              Outcome::undecided);
  }
}

TEST(Verdict, NeverPassesWhatWasNotMeasured) {
  const Result whole = two_cases();
  Result cut = whole;
  cut.info.complete = false;
  EXPECT_EQ(judge(&whole, cut, {}).outcome, Outcome::undecided);
  EXPECT_EQ(judge(&cut, whole, {}).outcome, Outcome::undecided);
  EXPECT_EQ(judge(nullptr, on_gpu({}), {.mode = Mode::limits}).outcome, Outcome::undecided);
  EXPECT_EQ(judge(nullptr, on_gpu({{.status = CaseStatus::skipped}}), {.mode = Mode::limits}).outcome,
            Outcome::undecided);
  EXPECT_EQ(judge_one(timed_case({1e5}), timed_case({})).outcome, Outcome::undecided);
  EXPECT_EQ(judge(nullptr, {}, {.mode = Mode::audit}).outcome, Outcome::pass);
}

TEST(Verdict, LetsUndecidedPassWhereTheSuiteSaysSoAndAFailureOutranksIt) {
  const CaseResult base{.id = "a", .runs = {steady_run(0, 1e5, 8, 0.5)}};
  CaseResult head = base;
  EXPECT_EQ(judge_one(base, head).outcome, Outcome::undecided);
  EXPECT_EQ(judge_one(base, head, {.findings = {{.kind = case_removed}}}).outcome, Outcome::fail);
  head.rules.allow_undecided = true;
  EXPECT_EQ(judge_one(base, head).outcome, Outcome::pass);
}

TEST(Verdict, RefusesAnotherDeviceModel) {
  Result base = two_cases();
  base.info.environment.device.model = "A100";
  EXPECT_THAT([&] { judge(&base, two_cases(), {}); }, testing::ThrowsMessage<Error>(HasSubstr("A100")));
}

TEST(Verdict, ShowsSmallSlowdownsInTheOperatorsMean) {
  Result base = on_gpu({});
  Result head = base;
  for (int i = 0; i < 12; ++i) {
    const std::string id = "gemm/x/f32/m=" + std::to_string(i);
    base.cases.push_back({.id = id, .runs = {steady_run(0, 1e5, 20, 0.005)}});
    head.cases.push_back({.id = id, .runs = {steady_run(0, 1.005e5, 20, 0.005, 1)}});
  }
  const Verdict verdict = judge(&base, head, {.mode = Mode::paired, .command = "opgate check"});
  EXPECT_EQ(verdict.outcome, Outcome::pass);
  ASSERT_EQ(verdict.operators.size(), 1U);
  EXPECT_NEAR(verdict.operators[0].ratio.value, 1.005, 0.001);
  EXPECT_GT(verdict.operators[0].ratio.low, 1.003);
  EXPECT_THAT(verdict.cases[0].reproduce, testing::MatchesRegex("opgate check --filter '?gemm/x/f32/m=0'?"));
}

TEST(Verdict, WidensAnOperatorsMeanByWhatAWholeRunSharesAgainstABaseline) {
  Result base = on_gpu({});
  Result head = base;
  for (int i = 0; i < 40; ++i) {
    const std::string id = (i % 2 == 0 ? "gemm/x/f32/m=" : "sum/x/f32/n=") + std::to_string(i);
    base.cases.push_back(timed_case({1e5, 1e5, 1e5}, id));
    head.cases.push_back(timed_case({0.87e5}, id));
  }
  const Verdict verdict = judge(&base, head, {.mode = Mode::stored});
  ASSERT_EQ(verdict.operators.size(), 2U);
  EXPECT_GE(verdict.operators[0].ratio.high, 1);
}

Result with_new_cublas(CaseResult measured) {
  Result result = on_gpu({std::move(measured)});
  result.info.environment.versions["cublas"] = "13.0";
  return result;
}

TEST(Environment, IsNamedFirstAndStillFailsWithoutABase) {
  const Result baseline = on_gpu({case_with_error(1e-7)});
  const Verdict verdict = judge(&baseline, with_new_cublas(case_with_error(2e-4)), {});
  EXPECT_THAT(verdict.notes.at(0), HasSubstr("cublas 12.4 to 13.0"));
  EXPECT_EQ(kinds_of(verdict.findings), (Kinds{less_accurate, environment_changed}));
  EXPECT_EQ(verdict.outcome, Outcome::fail);
}

TEST(Environment, TakesTheBlameForWhatBothSidesShare) {
  const Result baseline = on_gpu({case_with_error(1e-7)});
  const Result base_now = with_new_cublas(case_with_error(2e-3, 2e5));
  const Policy stored{.rerun_base = &base_now};
  const Policy paired{.mode = Mode::paired, .stored_baseline = &baseline};
  for (const Verdict& verdict : {judge(&baseline, base_now, stored), judge(&base_now, base_now, paired)}) {
    EXPECT_EQ(kinds_of(verdict.findings),
              (Kinds{over_tolerance, less_accurate, slower, environment_changed}));
    EXPECT_EQ(verdict.outcome, Outcome::pass);
  }
  for (const Result& worse :
       {with_new_cublas(case_with_error(2e-2, 2e5)), with_new_cublas(case_with_error(2e-3, 3e5))}) {
    EXPECT_EQ(judge(&baseline, worse, stored).outcome, Outcome::fail);
    EXPECT_EQ(judge(&base_now, worse, paired).outcome, Outcome::fail);
  }
}

TEST(Environment, ThatStopsACaseOnBothSidesIsReportedAndAloneIsNoPass) {
  const Result baseline = on_gpu({case_with_error(1e-7)});
  for (const auto& [status, kind] :
       {std::pair{CaseStatus::crashed, crashed}, {CaseStatus::skipped, missing}}) {
    const Result both = with_new_cublas({.id = baseline.cases[0].id, .status = status});
    const Verdict verdict = judge(&both, both, {.mode = Mode::paired, .stored_baseline = &baseline});
    EXPECT_EQ(kinds_of(verdict.findings), (Kinds{kind, environment_changed}));
    EXPECT_EQ(verdict.outcome, Outcome::undecided);
  }
}

TEST(Verdict, HoldsRepeatsToTheLimitsWithProbesOff) {
  CaseResult head = case_with_error(1e-7);
  head.rules.checks.probes = false;
  head.accuracy->outputs.push_back(
      {.output = "out", .probe = "repeats", .rel_l2 = {0.5}, .defaults = {1e-3}});
  EXPECT_EQ(kinds_of(judge_one(case_with_error(1e-7), head).findings), Kinds{over_tolerance});
}

TEST(Verdict, GivesRepeatsOfAnIntegerOutputTheSuitesTolerance) {
  CaseResult head = case_with_error(1e-7);
  head.accuracy->outputs.push_back(
      {.output = "out", .probe = "repeats", .rel_l2 = {1e-4}, .max_abs = 1, .exact = true, .defaults = {0}});
  EXPECT_EQ(kinds_of(judge_one(head, head).findings), Kinds{over_tolerance});
  head.rules.tolerance.rel_l2 = 1e-3;
  EXPECT_EQ(kinds_of(judge_one(head, head).findings), Kinds{});
}

TEST(Verdict, PutsALimitThatIsGoneBeforeOneThatRose) {
  const Policy policy{.mode = Mode::audit,
                      .findings = {{.kind = tolerance_loosened, .case_id = "rose", .size = 9},
                                   {.kind = tolerance_loosened, .case_id = "gone", .before = 1e-5}}};
  EXPECT_EQ(judge(nullptr, {}, policy).findings.at(0).case_id, "gone");
}

TEST(Environment, ThatDidNotChangeExcusesNothing) {
  const Result baseline = on_gpu({case_with_error(1e-7)});
  const Result broken = on_gpu({case_with_error(2e-3)});
  EXPECT_EQ(judge(&broken, broken, {.mode = Mode::paired, .stored_baseline = &baseline}).outcome,
            Outcome::fail);
}

}  // namespace
}  // namespace opgate::judge
