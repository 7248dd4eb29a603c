#include <fmt/format.h>
#include <gmock/gmock.h>

#include "judge/judge.h"
#include "measure/fake_source.h"
#include "support/interrupt.h"

namespace opgate::measure {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string small = "sum/mine/f32/n=8";
const std::string large = "sum/mine/f32/n=64";
const std::string other = "scan/mine/f32/n=8";

class Scheduling : public testing::Test {
 protected:
  /// Measures the cases paired, on a GPU, and judges them.
  Verdict measure(const std::vector<std::string>& ids) {
    std::vector<PlannedCase> planned;
    planned.reserve(ids.size());
    for (const std::string& id : ids) planned.push_back({{id}, Case{id}});
    measured =
        measure_cases(source, planned,
                      {.context = {.mode = Mode::paired, .device = DeviceKind::cuda, .cases = ids.size()},
                       .seconds_left = [&] { return budget_s - source.now_s; },
                       .samples = samples,
                       .seed = 1});
    RunInfo info{.complete = measured.complete};
    info.environment.device.kind = DeviceKind::cuda;
    const Result base{info, measured.cases.base};
    return judge::judge(&base, {info, measured.cases.head},
                        {.mode = Mode::paired, .command = "opgate check"});
  }
  /// The side behaves so where `applies` holds, and as usual elsewhere.
  void plant(
      Side side, const Behaviour& behaviour,
      const std::function<bool(const Situation&)>& applies = [](const Situation&) { return true; }) {
    source.behave = [=](const Situation& now) {
      return now.side == side && applies(now) ? behaviour : Behaviour();
    };
  }
  [[nodiscard]] const CaseResult& head(std::size_t index = 0) const { return measured.cases.head.at(index); }

  FakeSource source;
  double budget_s = 60;
  std::optional<std::int64_t> samples;
  MeasuredCases measured;
  const Behaviour wrong{.faults = {{FindingKind::non_finite, "NaN"}}};
};

TEST_F(Scheduling, UnchangedCodeTakesOneShortRun) {
  EXPECT_EQ(measure({small, large}).outcome, Outcome::pass);
  EXPECT_EQ(source.restarts, 0);
  ASSERT_EQ(head().runs.size(), 1);
  EXPECT_EQ(head().runs[0].blocks.size(), 6);
}

TEST_F(Scheduling, TheSidesTakeTurnsInRandomOrder) {
  samples = 500;
  measure({small});
  ASSERT_EQ(source.turns.size(), 200);
  int base_first = 0;
  for (std::size_t i = 0; i < source.turns.size(); i += 2) {
    EXPECT_NE(source.turns[i], source.turns[i + 1]);
    base_first += source.turns[i] == Side::base ? 1 : 0;
  }
  EXPECT_THAT(base_first, testing::AllOf(testing::Gt(30), testing::Lt(70)));
}

TEST_F(Scheduling, OnlyASuspectIsConfirmedAndEvenWithASpentBudget) {
  budget_s = 0;
  plant(Side::head, {.time_ns = 2e5}, [](const Situation& now) { return now.id == large; });
  EXPECT_EQ(measure({small, large}).outcome, Outcome::fail);
  EXPECT_EQ(head(0).runs.size(), 1);
  EXPECT_EQ(head(1).runs.size(), 2);
}

TEST_F(Scheduling, OneUnluckyProcessFailsNothing) {
  plant(Side::head, {.time_ns = 1.2e5}, [](const Situation& now) { return now.process == 0; });
  EXPECT_EQ(measure({small}).outcome, Outcome::pass);
}

TEST_F(Scheduling, ASpentBudgetLeavesANoisyCaseUndecided) {
  budget_s = 0;
  plant(Side::head, {.noise = 0.3});
  EXPECT_EQ(measure({small}).outcome, Outcome::undecided);
  EXPECT_EQ(source.turns.size(), 12);
}

TEST_F(Scheduling, ANoisyCaseGetsMoreSamplesWithinTheBudget) {
  plant(Side::head, {.noise = 0.05});
  EXPECT_EQ(measure({small}).outcome, Outcome::pass);
  EXPECT_GT(source.turns.size(), 12);
}

TEST_F(Scheduling, FreshProcessesForAFailureAreNotTakenFromTheBudget) {
  budget_s = 0.9;
  source.behave = [&](const Situation& now) {
    if (now.side == Side::base || now.id == small) return Behaviour();
    return now.id == large ? wrong : Behaviour{.noise = 0.03};
  };
  EXPECT_EQ(measure({small, large, other}).cases[2].outcome, Outcome::pass);
  EXPECT_GT(source.now_s, budget_s);
}

TEST_F(Scheduling, ACrashOrATimeOutEndsItsOwnCaseAlone) {
  for (const CaseStatus status : {CaseStatus::crashed, CaseStatus::timed_out}) {
    plant(Side::head, {.status = status, .blocks_until_status = 2},
          [](const Situation& now) { return now.id == small; });
    const Verdict verdict = measure({small, other});
    EXPECT_EQ(head().status, status);
    EXPECT_THAT(head().runs, IsEmpty());
    EXPECT_EQ(verdict.cases[0].outcome, Outcome::fail);
    EXPECT_EQ(verdict.cases[1].outcome, Outcome::pass);
  }
}

TEST_F(Scheduling, ABaseThatBreaksOnceStillShowsASlowdown) {
  for (const Behaviour& broken : {Behaviour{.status = CaseStatus::crashed}, wrong}) {
    source.attempts.clear();
    source.behave = [&](const Situation& now) {
      if (now.side == Side::head) return Behaviour{.time_ns = 1e7};
      return now.attempt == 0 ? broken : Behaviour();
    };
    EXPECT_EQ(measure({small}).findings.at(0).kind, FindingKind::slower);
  }
}

TEST_F(Scheduling, ABaseThatAlwaysCrashesLeavesTheCaseUndecided) {
  plant(Side::base, {.status = CaseStatus::crashed});
  const Verdict verdict = measure({small});
  EXPECT_EQ(verdict.outcome, Outcome::undecided);
  EXPECT_EQ(verdict.findings.at(0).kind, FindingKind::base_crashed);
  EXPECT_EQ(source.attempts[small], 2);
}

TEST_F(Scheduling, ANeighbourMakesASmallSlowdownUndecided) {
  plant(Side::head, {.time_ns = 1.08e5, .interference = {"another process"}});
  EXPECT_EQ(measure({small}).outcome, Outcome::undecided);
  EXPECT_EQ(head().runs.at(0).disturbance, "another process");
}

TEST_F(Scheduling, StarvedThreadsAreNeverSlower) {
  plant(Side::head, {.time_ns = 3.7e5, .interference = {"other programs", true}});
  EXPECT_EQ(measure({small}).outcome, Outcome::undecided);
}

TEST_F(Scheduling, SidesThatCannotTakeTurnsRunApartAndAreStillCompared) {
  plant(Side::head, {.time_ns = 2e5, .cannot_pair = true});
  EXPECT_EQ(measure({small}).findings.at(0).kind, FindingKind::slower);
  EXPECT_GE(head().runs.size(), 3);
  EXPECT_THAT(head().runs, testing::Each(testing::Field(&opgate::Run::apart, true)));
}

TEST_F(Scheduling, AnInterruptKeepsTheFinishedCasesAndCannotPass) {
  source.behave = [](const Situation& now) {
    if (now.id == large) throw Interrupted();
    return Behaviour();
  };
  EXPECT_EQ(measure({small, large, other}).outcome, Outcome::undecided);
  EXPECT_FALSE(measured.complete);
  ASSERT_EQ(measured.cases.head.size(), 1);
  EXPECT_TRUE(head().time_ns);
}

TEST_F(Scheduling, ASuspectThatAnInterruptLeftUnconfirmedIsNoFailure) {
  for (const int pairs : {1, 2, 4}) {
    source.restarts = 0;
    source.behave = [&](const Situation& now) {
      if (now.process == pairs) throw Interrupted();
      return Behaviour{.time_ns = now.side == Side::head ? 1.04e5 : 1e5};
    };
    EXPECT_EQ(measure({small}).outcome, Outcome::undecided) << pairs;
    EXPECT_THAT(measured.notes, ElementsAre(HasSubstr("interrupted while it measured " + small)));
  }
}

TEST_F(Scheduling, ASlowdownOverHalfTheThresholdIsANoticeOnceThreePairsShowIt) {
  plant(Side::head, {.time_ns = 1.009e5, .noise = 0.0005});
  const Verdict verdict = measure({small});
  EXPECT_EQ(verdict.outcome, Outcome::pass);
  EXPECT_EQ(verdict.findings.at(0).kind, FindingKind::slightly_slower);
  EXPECT_EQ(head().runs.size(), 3);
  source.restarts = 0;
  plant(Side::head, {.time_ns = 1.009e5, .noise = 0.0005},
        [](const Situation& now) { return now.process == 0; });
  EXPECT_THAT(measure({small}).findings, IsEmpty());
}

TEST_F(Scheduling, OneLuckyPairOfAScriptsProcessesHidesNoSlowdown) {
  source.behave = [](const Situation& now) {
    const double in_head_ns = now.process == 0 ? 1.035e5 : 1.055e5;
    return Behaviour{.time_ns = now.side == Side::head ? in_head_ns : 1e5, .noise = 0.01};
  };
  EXPECT_EQ(measure({"script/bench.py::norm"}).outcome, Outcome::fail);
}

/// By itself the base chooses tile 1 and the head tile 2. A time of 0 is a tile that the side cannot choose.
std::function<Behaviour(const Situation&)> tuned(BySide<std::array<double, 2>> times_ns) {
  return [=](const Situation& now) {
    const std::size_t own = now.side == Side::head ? 1 : 0;
    const std::size_t hinted = now.hint.empty() ? own : static_cast<std::size_t>(now.hint.back() - '1');
    const std::size_t tile = times_ns[now.side][hinted] > 0 ? hinted : own;
    return Behaviour{.time_ns = times_ns[now.side][tile],
                     .config = fmt::format("k#0000000{}: TILE={}", own, tile + 1)};
  };
}

TEST_F(Scheduling, AnAutotunersLuckFailsNothing) {
  source.behave = tuned({{1e5, 1.04e5}, {1e5, 1.04e5}});
  EXPECT_EQ(measure({small}).outcome, Outcome::pass);
  EXPECT_EQ(head().config, "k#00000001: TILE=1");
  EXPECT_THAT(measured.notes, ElementsAre(HasSubstr("at the base's choice")));
}

TEST_F(Scheduling, ARetunedCaseStillFailsWhereNoChoiceOfTheHeadsIsAsQuick) {
  for (const double at_bases_ns : {0.0, 1.03e5, 1.3e5}) {
    source.behave = tuned({{1e5, 1.04e5}, {at_bases_ns, 1.04e5}});
    EXPECT_EQ(measure({small}).outcome, Outcome::fail) << at_bases_ns;
    EXPECT_GE(head().runs.size(), 5);
  }
}

TEST_F(Scheduling, ALoadThatEndsDoesNotMakeASlowChoiceLookQuick) {
  source.behave = [](const Situation& now) {
    Behaviour behaviour = tuned({{1e5, 1.2e5}, {0, 1.2e5}})(now);
    behaviour.time_ns *= now.process == 0 ? 1.3 : 1;
    return behaviour;
  };
  EXPECT_EQ(measure({small}).outcome, Outcome::fail);
}

TEST_F(Scheduling, ACaseThatSpoilsItsProcessDoesNotFailTheNext) {
  plant(Side::head, wrong, [](const Situation& now) { return now.id == small && now.follows(other); });
  EXPECT_EQ(measure({other, small}).outcome, Outcome::pass);
  EXPECT_THAT(measured.notes, ElementsAre(HasSubstr(other)));
}

TEST_F(Scheduling, ALostTimerIsNotChargedEvenToTheSameImplementation) {
  plant(Side::head, {.status = CaseStatus::crashed, .timer_lost = true},
        [](const Situation& now) { return now.follows(small); });
  EXPECT_EQ(measure({small, large}).outcome, Outcome::pass);
}

TEST_F(Scheduling, StateFromAnImplementationsEarlierCaseFailsWithACommandThatShowsIt) {
  plant(Side::head, wrong, [](const Situation& now) { return now.id == large && now.follows(small); });
  const Verdict verdict = measure({small, other, large});
  EXPECT_EQ(verdict.outcome, Outcome::fail);
  EXPECT_THAT(head(2).needs_earlier, ElementsAre(small));
  EXPECT_THAT(verdict.cases[2].reproduce, testing::AllOf(HasSubstr(small), HasSubstr(large)));
}

TEST_F(Scheduling, AFaultThatShowsOnceStillFails) {
  plant(Side::head, wrong, [](const Situation& now) { return now.id == small && now.attempt == 0; });
  EXPECT_EQ(measure({other, small}).outcome, Outcome::fail);
}

TEST_F(Scheduling, AFaultInAConfirmingRunIsKept) {
  source.behave = [&](const Situation& now) {
    if (now.side == Side::base) return Behaviour{.time_ns = 2e5};
    return now.process > 0 ? wrong : Behaviour();
  };
  EXPECT_EQ(measure({small}).findings.at(0).kind, FindingKind::non_finite);
}

TEST_F(Scheduling, AnImplementationThatFailsEverywhereCostsOneRestartAtMost) {
  plant(Side::head, wrong, [](const Situation& now) { return now.id != other; });
  measure({other, small, large, "sum/mine/f32/n=512"});
  EXPECT_EQ(source.restarts, 1);
}

}  // namespace
}  // namespace opgate::measure
