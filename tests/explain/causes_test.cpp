#include "explain/causes.h"

#include <gmock/gmock.h>

#include "explain/kernel_facts.h"

namespace opgate::explain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

Launch launch_of(std::string name, double time_ns) {
  Launch launch{{.kernel = std::move(name), .code = "a", .grid = {4096}, .block = {256}, .registers = 96}};
  launch.count = 1;
  launch.time_ns = time_ns;
  launch.occupancy = 1;
  launch.waves = 4;
  launch.instructions = {
      .all = 100, .global_loads = 2, .loaded_bytes = 32, .tensor_core = 8, .async_copies = 4};
  return launch;
}

/// A kernel that went from 50 µs to 200 µs.
struct Slowdown : testing::Test {
  CaseResult base{.id = "sum/a", .launches = {launch_of("wide", 5e4)}};
  CaseResult head{.id = "sum/a", .launches = {launch_of("wide", 2e5)}};

  Launch& now() { return head.launches.front(); }
  InstructionMix& recompiled() {
    now().code = "b";
    return *now().instructions;
  }
  void count(const std::string& name, double before, double after) {
    if (!base.profile) base.profile = head.profile.emplace();
    base.profile->counters[name] = before;
    head.profile->counters[name] = after;
  }
  Lines causes(Metric metric = Metric::time_ns) const {
    return causes_of_slowdown(base, head, {.metric = metric, .before = 5e4, .after = 2e5});
  }
};

TEST_F(Slowdown, NamesTheKernelAndItsSpills) {
  recompiled().local_stores = 30;
  now().registers = 32;
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("96 -> 32, and 30 local loads and stores in its code")));
  count("local_stores", 0, 17e6);
  EXPECT_THAT(causes(),
              ElementsAre("wide took all of the extra 150 µs. It now spills: registers 96 -> 32, and 17 "
                          "million local stores where there were none."));
}

TEST_F(Slowdown, DoesNotBlameSpillsThatNeverRun) {
  recompiled().local_stores = 30;
  count("local_stores", 0, 0);
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("show no clear cause")));
}

TEST_F(Slowdown, StatesEachChangeOfTheCodeInThreeLinesAtMost) {
  recompiled() = {.all = 900, .global_loads = 8, .loaded_bytes = 32, .fp64 = 5, .divisions = 1};
  EXPECT_THAT(causes(),
              ElementsAre(HasSubstr("no longer uses tensor cores"), HasSubstr("now computes in fp64"),
                          HasSubstr("no longer copies asynchronously")));
  recompiled().tensor_core = recompiled().async_copies = 4;
  recompiled().fp64 = 0;
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("narrower: 16 -> 4 bytes"), HasSubstr("now divides"),
                                    HasSubstr("100 -> 900 instructions")));
}

TEST_F(Slowdown, TellsASmallGridFromLowOccupancy) {
  now().occupancy = 0.25;
  now().shared_bytes = 80 << 10;
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("occupancy fell from 100% to 25%: shared memory")));
  now() = launch_of("wide", 2e5);
  now().grid = {128};
  now().waves = 0.12;
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("too small to fill the GPU: 4096 -> 128 blocks")));
}

TEST_F(Slowdown, ReadsBankConflictsAndSectorsFromCounters) {
  recompiled();
  count("instructions", 1e7, 1e7);
  count("bank_conflicts", 1.6e5, 1.3e8);
  count("load_requests", 1e6, 1e6);
  count("load_sectors", 4e6, 3.2e7);
  EXPECT_THAT(causes(),
              ElementsAre(HasSubstr("130 million bank conflicts"), HasSubstr("4 -> 32 sectors a request")));
}

TEST_F(Slowdown, SaysWhenCodeAndLaunchAreIdentical) {
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("machine code and launch are identical")));
  now().code = base.launches.front().code = "";
  EXPECT_THAT(causes(), ElementsAre("wide took all of the extra 150 µs."));
}

TEST_F(Slowdown, NamesAKernelThatIsNewOrLaunchedMoreOften) {
  now().count = 4;
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("wide is launched more often, 1 -> 4 times")));
  head.launches = {launch_of("copy", 1.5e5), launch_of("wide", 5e4)};
  EXPECT_THAT(causes(), ElementsAre("copy is new, and took all of the extra 150 µs."));
  head.launches = {launch_of("narrow", 2e5)};
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("narrow runs in place of wide")));
}

TEST_F(Slowdown, PutsAnotherConfigurationFirst) {
  base.config = "wide#1: BLOCK=1024 num_warps=4; other#2: BLOCK=8";
  head.config = "wide#3: BLOCK=32 num_warps=4; other#2: BLOCK=8";
  recompiled();
  EXPECT_THAT(causes(),
              ElementsAre(testing::EndsWith("another configuration: wide BLOCK=1024 -> BLOCK=32.")));
}

TEST_F(Slowdown, SeesLostOverlapAndTheHostsTime) {
  base.launches = {launch_of("a", 5e4), launch_of("b", 5e4), launch_of("c", 5e4), launch_of("d", 5e4)};
  head.launches = base.launches;
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("overlap less")));
  EXPECT_THAT(causes(Metric::call_ns), ElementsAre(HasSubstr("is the host's")));
}

TEST_F(Slowdown, OnACpuNamesTheFunctionWhoseShareGrew) {
  base.launches = head.launches = {};
  EXPECT_THAT(causes(), IsEmpty());
  base.profile = {.function_shares = {{"add", 0.9}, {"pack", 0.1}}};
  head.profile = {.function_shares = {{"add", 0.22}, {"pack", 0.78}}};
  EXPECT_THAT(causes(), ElementsAre("pack took all of the extra 150 µs: its share went from 10% to 78%."));
  head.profile = {.function_shares = {{"add", 0.91}, {"pack", 0.09}}};
  EXPECT_THAT(causes(), IsEmpty()) << "both got slower alike";
  head.profile = {.function_shares = {{"add_rows", 0.9}, {"pack", 0.1}}};
  EXPECT_THAT(causes(), IsEmpty()) << "a function was renamed";
  base.profile = {.function_shares = {}};
  head.profile = {.function_shares = {{"add", 0.22}, {"pack", 0.78}}};
  EXPECT_THAT(causes(), IsEmpty()) << "the base's profile had too few samples";
  base.profile = {.function_shares = {{"add", 0.98}, {"pack", 0.01}, {"copy", 0.01}}};
  head.profile = {.function_shares = {{"add", 0.02}, {"pack", 0.49}, {"copy", 0.49}}};
  EXPECT_THAT(causes_of_slowdown(base, head, {.kind = FindingKind::slower, .before = 1e5, .after = 1.2e5}),
              IsEmpty())
      << "time has moved between functions";
}

TEST_F(Slowdown, TheSameFactsExplainAnErrorAndAStep) {
  EXPECT_THAT(causes_of_error(base, head), ElementsAre(HasSubstr("identical")));
  EXPECT_THAT(changes_between(base.launches, head.launches), IsEmpty());
  recompiled().tf32 = 8;
  EXPECT_THAT(causes_of_error(base, head), ElementsAre("wide now uses TF32 instructions: 0 -> 8."));
  EXPECT_THAT(changes_between(base.launches, head.launches), ElementsAre(HasSubstr("now uses TF32")));
}

}  // namespace
}  // namespace opgate::explain
