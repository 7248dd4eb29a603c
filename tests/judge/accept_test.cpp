#include "samples.h"

namespace opgate::judge {
namespace {

using enum FindingKind;

Acceptance accept_of(FindingKind kind, std::optional<double> up_to = std::nullopt) {
  return {"sum/*", kind, up_to, "Worth it.", 12};
}

Verdict six_percent_slower(const Acceptance& acceptance) {
  return judge_one(timed_case({1e5}), timed_case({1.06e5}),
                   {.mode = Mode::paired, .acceptances = {acceptance}});
}

TEST(Accept, LetsAFindingThroughUpToItsSize) {
  const Verdict verdict = six_percent_slower(accept_of(slower, 0.08));
  EXPECT_EQ(verdict.outcome, Outcome::pass);
  EXPECT_TRUE(verdict.findings.at(0).accepted);
  EXPECT_EQ(verdict.findings[0].reason, "Worth it.");
  EXPECT_EQ(verdict.cases[0].speed.verdict, SpeedVerdict::slower);
}

TEST(Accept, ThatDoesNotCountIsReportedWithTheReason) {
  const std::vector<std::pair<Acceptance, std::string>> useless{
      {accept_of(slower, 0.05), "goes up to 0.05, and the finding's size is 0.06"},
      {accept_of(less_accurate), "matches no finding"},
      {{"gemm/*", slower, 1, "Worth it.", 12}, "matches no finding"},
      {{"sum/*", slower, 1, " ", 12}, "has no reason"}};
  for (const auto& [acceptance, why] : useless) {
    const Verdict verdict = six_percent_slower(acceptance);
    EXPECT_EQ(verdict.outcome, Outcome::fail);
    ASSERT_EQ(kinds_of(verdict.findings), (Kinds{slower, unused_accept}));
    EXPECT_THAT(verdict.findings[1].message, HasSubstr(why));
    EXPECT_EQ(verdict.findings[1].line, 12);
  }
}

TEST(Accept, NeverCoversACrashOrAWrongAccess) {
  for (const FindingKind kind : {crashed, timed_out, out_of_bounds, input_changed}) {
    const Finding finding{.kind = kind, .case_id = "sum/a"};
    EXPECT_FALSE(covers(accept_of(kind), finding));
    EXPECT_EQ(accept_lines({finding}), "");
  }
}

TEST(Accept, CoversTheMatchingWorseBaseline) {
  const Finding worse{.kind = baseline_worsened, .case_id = "sum/a", .metric = Metric::time_ns, .size = 0.06};
  EXPECT_TRUE(covers(accept_of(slower, 0.08), worse));
  EXPECT_FALSE(covers(accept_of(slower, 0.05), worse));
  EXPECT_FALSE(covers(accept_of(less_accurate, 0.08), worse));
  EXPECT_TRUE(covers(accept_of(case_removed), {.kind = missing, .case_id = "sum/a"}));
}

TEST(Accept, WithASizeDoesNotCoverALimitThatIsGone) {
  const Finding gone{.kind = tolerance_loosened, .case_id = "sum/a", .before = 1e-5};
  EXPECT_FALSE(covers(accept_of(tolerance_loosened, 1000), gone));
  EXPECT_TRUE(covers(accept_of(tolerance_loosened), gone));
}

TEST(Accept, SettlesADoubtThatLiesWithinIt) {
  const CaseResult base{.id = "sum/a", .runs = {steady_run(0, 1e5, 20, 0.02)}};
  const CaseResult head{.id = "sum/a", .runs = {steady_run(0, 1.012e5, 20, 0.02, 1)}};
  EXPECT_EQ(judge_one(base, head, {.mode = Mode::paired}).outcome, Outcome::undecided);
  EXPECT_EQ(judge_one(base, head, {.mode = Mode::paired, .acceptances = {accept_of(slower, 0.08)}}).outcome,
            Outcome::pass);
}

TEST(Accept, OfAMeasuredKindIsLeftAloneByAnAudit) {
  const Verdict verdict =
      judge(nullptr, {}, {.mode = Mode::audit, .acceptances = {accept_of(slower), accept_of(case_removed)}});
  EXPECT_EQ(kinds_of(verdict.findings), Kinds{unused_accept});
}

TEST(MergedAcceptance, MovesTheLevelAndHidesNothingBeyondIt) {
  const Policy policy{.merged_acceptances = {accept_of(slower, 0.5), accept_of(less_accurate, 9)}};
  const CaseResult base = case_with_error(1e-5);
  const Verdict within = judge_one(base, case_with_error(1e-4, 1.55e5), policy);
  EXPECT_EQ(within.outcome, Outcome::pass);
  EXPECT_THAT(within.notes, testing::Contains(testing::HasSubstr("accepted after the baseline")));
  EXPECT_EQ(kinds_of(judge_one(base, case_with_error(3e-4, 1.8e5), policy).findings),
            (Kinds{less_accurate, slower}));
  Policy paired = policy;
  paired.mode = Mode::paired;
  EXPECT_EQ(judge_one(base, case_with_error(1e-5, 1.2e5), paired).outcome, Outcome::fail);
}

TEST(MergedAcceptance, CoversTheDriftOfATestThatFailsLaterOnBothSides) {
  const auto failing = [](double rel_l2) {
    CaseResult test = case_with_error(rel_l2);
    test.id = "test/test_sum.py::test_sum";
    test.status = CaseStatus::crashed;
    test.message = "AssertionError";
    return test;
  };
  const Policy policy{.merged_acceptances = {{"*", less_accurate, 9, "Worth it.", 12}}};
  EXPECT_EQ(judge_one(failing(1e-5), failing(1e-4)).outcome, Outcome::fail);
  EXPECT_THAT(kinds_of(judge_one(failing(1e-5), failing(1e-4), policy).findings),
              testing::Not(testing::Contains(less_accurate)));
  EXPECT_EQ(judge_one(failing(1e-5), failing(3e-4), policy).outcome, Outcome::fail);
}

TEST(MergedAcceptance, CoversInAPairedRunWhatTheBaseHasToo) {
  const Policy policy{.mode = Mode::paired, .merged_acceptances = {accept_of(over_tolerance, 1)}};
  const CaseResult over = case_with_error(1.5e-3);
  EXPECT_EQ(judge_one(over, over, policy).outcome, Outcome::pass);
  EXPECT_EQ(judge_one(case_with_error(9e-4), over, policy).outcome, Outcome::fail);
}

TEST(MergedAcceptance, HidesNoBreachThatTheBaseLacks) {
  const Policy policy{.mode = Mode::paired, .merged_acceptances = {accept_of(over_tolerance, 1)}};
  const CaseResult base = case_with_error(1.9e-3);
  CaseResult head = base;
  head.accuracy->outputs[0].scaled = 1.5;
  EXPECT_EQ(judge_one(base, head, policy).outcome, Outcome::fail);
}

TEST(Loosening, HasNoEffectUntilItIsAccepted) {
  const CaseResult base = case_with_error(9e-4);
  CaseResult head = case_with_error(1.5e-3);
  head.rules.tolerance.rel_l2 = 1e-2;
  Policy policy{.findings = {{.kind = tolerance_loosened, .case_id = head.id, .size = 9}}};
  EXPECT_EQ(kinds_of(judge_one(base, head, policy).findings), (Kinds{over_tolerance, tolerance_loosened}));
  policy.acceptances = {accept_of(tolerance_loosened, 9)};
  EXPECT_EQ(judge_one(base, head, policy).outcome, Outcome::pass);
}

TEST(AcceptLines, LeaveRoomForNoiseAndStandOnceForACase) {
  const Finding busy{.kind = slower, .case_id = "sum/\"a\"", .metric = Metric::time_ns, .size = 0.02};
  const Finding call{.kind = slower, .case_id = "sum/\"a\"", .metric = Metric::call_ns, .size = 0.06};
  EXPECT_EQ(accept_lines({busy, call, {.kind = faster}}),
            "[[accept]]\ncases = \"sum/\\\"a\\\"\"\nfinding = \"slower\"\nup_to = 0.085\n"
            "reason = \"Say here why this is worth it.\"\n");
  EXPECT_THAT(accept_lines({Finding{.kind = tolerance_loosened, .size = 9, .file = "test_gemm.py"}}),
              HasSubstr("cases = \"test_gemm.py\"\nfinding = \"tolerance-loosened\"\nup_to = 9\n"));
}

TEST(AcceptLines, UseOneGlobForOneCauseButTakeInNoOtherLoosening) {
  const std::vector<std::string> ids{"sum/mine/f32/n=1", "sum/mine/f32/n=2", "sum/mine/f32/n=3"};
  const auto lines = [&](FindingKind kind) {
    return accept_lines(
        {{.kind = kind, .case_id = ids[0], .size = 1}, {.kind = kind, .case_id = ids[1], .size = 2}}, ids);
  };
  EXPECT_THAT(lines(slower), testing::StartsWith(
                                 "[[accept]]\ncases = \"sum/mine/f32/*\"\nfinding = \"slower\"\nup_to = 2."));
  EXPECT_THAT(lines(tolerance_loosened), HasSubstr(R"(cases = ["sum/mine/f32/n=1", "sum/mine/f32/n=2"])"));
}

}  // namespace
}  // namespace opgate::judge
