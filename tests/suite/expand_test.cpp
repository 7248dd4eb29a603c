#include <gmock/gmock.h>

#include "suite/example.h"

namespace opgate::suite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Expand, TakesTheProductOfLists) {
  EXPECT_THAT(
      ids_of(cases_of("[[case]]\nop = 'sum'\nimpl = 'loop'\ndtype = ['float32', 'Half']\n"
                      "shape = { n = [8, 1e3] }")),
      ElementsAre("sum/loop/f32/n=8", "sum/loop/f32/n=1000", "sum/loop/f16/n=8", "sum/loop/f16/n=1000"));
}

TEST(Expand, PutsTheShapeInTheOperatorsOrderAndDropsDefaultOptions) {
  EXPECT_THAT(
      ids_of(cases_of("[[case]]\nop = 'gemm'\nimpl = 'blas'\ndtype = 'f32'\ninputs = 'wide'\n"
                      "shape = [{ k = 3, m = 1, n = 2 }]\noptions = { layout = ['nn', 'nt'], alpha = 1 }")),
      ElementsAre("gemm/blas/f32/m=1,n=2,k=3/inputs=wide",
                  "gemm/blas/f32/m=1,n=2,k=3/inputs=wide,layout=nt"));
}

TEST(Expand, ACaseWinsOverRulesAndALaterRuleOverAnEarlierOne) {
  const Suite suite = parse(
      "[defaults]\ntolerance = { rel_l2 = 1, scaled = 2 }\ntimeout = '2min'\nspeed.threshold = '3%'\n"
      "[[rule]]\ncases = 'sum/*'\ntolerance.rel_l2 = 3\nchecks.drift = false\n"
      "[[rule]]\ncases = ['*n=8']\ntolerance.rel_l2 = 4\nspeed.threshold = 0.5\n" +
          sum_table("shape = { n = [8, 9] }\nspeed = { threshold = '2,5 %' }"),
      "opgate.toml");
  const std::vector<Case> cases = expand(suite, example_catalog(), DeviceKind::cpu);
  EXPECT_EQ(cases[0].rules.tolerance, (Tolerance{4, 2}));
  EXPECT_EQ(cases[1].rules.tolerance, (Tolerance{3, 2}));
  EXPECT_EQ(cases[0].rules.threshold, 0.025);
  EXPECT_EQ(cases[0].timeout_s, 120);
  EXPECT_FALSE(cases[0].rules.checks.drift);
  EXPECT_TRUE(cases[0].rules.checks.probes);
  EXPECT_EQ(line_of(suite, cases[0], "tolerance.rel_l2"), 11);
  EXPECT_EQ(line_of(suite, cases[1], "tolerance.rel_l2"), 7);
  EXPECT_EQ(line_of(suite, cases[1], "skip"), 13);
}

TEST(Expand, AnIdMayBeListedOnceForEachDevice) {
  const std::string text =
      sum_table("shape.n = 8\ndevice = 'cpu'\n") + sum_table("shape.n = 8\ndevice = 'CUDA'\n");
  EXPECT_EQ(cases_of(text).at(0).line, 1);
  EXPECT_EQ(cases_of(text, DeviceKind::cuda).at(0).line, 7);
  EXPECT_THAT(error_of(text + sum_table()),
              HasSubstr(":13: two cases have the id sum/loop/f32/n=8; the first is from line 1"));
}

TEST(Expand, SkipsWhatTheDeviceCannotRun) {
  const auto cases =
      cases_of("[[case]]\nop = 'sum'\nimpl = ['cub', 'wide', 'tuned']\ndtype = 'f16'\nshape.n = 8");
  EXPECT_EQ(cases[0].skip, "cub of sum does not run on the cpu device");
  EXPECT_EQ(cases[1].skip, "wide of sum does not take f16");
  EXPECT_EQ(cases[2].skip, "");
}

TEST(Expand, AnIncompleteCatalogChecksNoImplementation) {
  Catalog catalog = example_catalog();
  catalog.complete = false;
  const Suite suite = parse("[[case]]\nop = 'sum'\nimpl = ['loop', 'x']\ndtype = 'f32'\nshape.n = 8", "s");
  for (const Case& c : expand(suite, catalog, DeviceKind::cuda)) EXPECT_EQ(c.skip, "");
}

TEST(Expand, LenientlyKeepsTheWrittenOrderOfAnUnknownShape) {
  const Suite suite =
      parse("[[case]]\nop = 'rope'\nimpl = 'x'\ndtype = 'f32'\nshape = { z = 1, a = 2 }", "s");
  EXPECT_THAT(ids_of(expand_leniently(suite, {}, DeviceKind::cpu)), ElementsAre("rope/x/f32/z=1,a=2"));
}

TEST(Select, NeedsAFilterAndATagToMatch) {
  const auto cases = cases_of(sum_table("shape.n = [1, 2]\ntags = 'quick'\n") + sum_table("shape.n = 12"));
  EXPECT_THAT(ids_of(select(cases, {{"*2"}, {"quick"}})), ElementsAre("sum/loop/f32/n=2"));
  EXPECT_EQ(select(cases, {}).size(), 3);
  EXPECT_THROW(select(cases, {{"*2", "gemm/*"}}), Error);
  EXPECT_THROW(select(cases, {{}, {"quik"}}), Error);
  EXPECT_THROW(select(cases, {{"*12"}, {"quick"}}), Error);
}

TEST(Renamed, FollowsChainsAtTheBoundariesOfAnId) {
  const std::map<std::string, std::string> renamed{
      {"sum/a", "sum/b"}, {"sum/b", "sum/c"}, {"x", "y"}, {"y", "x"}};
  EXPECT_EQ(current_id(renamed, "sum/a/f32/n=8"), "sum/c/f32/n=8");
  EXPECT_EQ(current_id(renamed, "sum/a2/f32/n=8"), "sum/a2/f32/n=8");
  EXPECT_EQ(current_id(renamed, "x/1"), "x/1");
}

}  // namespace
}  // namespace opgate::suite
