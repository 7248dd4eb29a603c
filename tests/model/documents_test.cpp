// Every field has a value that is not its default, so one that is not written or not read shows.
#include "model/documents.h"

#include <cmath>

#include "fails_with.h"
#include "model/tuning.h"
#include "support/json.h"

namespace opgate {
namespace {

RunInfo full_info() {
  const Device device{DeviceKind::cuda, "H100",          "GPU-1", 80LL << 30,     50 << 20,
                      3.3e12,           {{"f16", 1e15}}, 3e12,    {{"f16", 7e14}}};
  return {"id",
          "2024-02-29T12:00:00Z",
          "opgate 1.0.0",
          false,
          1.5,
          {"commit", "brânch", "12", true},
          {"name", "a/opgate.toml", "digest", {{"mine", "its digest"}}},
          {{"sum/*"}, {"quick"}, Shard{2, 3, "of", 40}},
          {device, Timer::cupti, {{"cuda", "13.0"}}, {{"MODE", "\"a\"\n"}}, {{"sm", 1980}}, {"hot"}},
          "other",
          false,
          {"note"}};
}

CaseResult full_case() {
  const Rules rules{{1e-5, 2}, 0.02, 0.2, 0.3, 4, {false, false, false, false, false, false},
                    "*fused*", true};
  const OutputError error{
      "out",
      "shifted",
      "f16",
      {HUGE_VAL},
      0.5,
      0.1,
      64,
      1e-7,
      true,
      {1e-3, 1},
      2,
      3,
      4,
      5,
      Leniency{1, 2, 0.5, HUGE_VAL, 3},
      ErrorBias{9, 0.5, -1},
      RowSample{8, 64},
      2,
      7,
      3,
      1e-6,
      9,
      TestComparison{"test.py", 4, "util.py", {"f16", "f32"}, {{"rtol", 0.5}}, {1, 2}, {3, 4}, true}};
  return {"sum/mine/f16/n=8",
          CaseStatus::timed_out,
          "message",
          {"quick"},
          rules,
          7,
          Estimate{2, 1, 3},
          Estimate{5, 4, 6},
          {{1, {{2, {0.1 + 0.2, 1e300}, 9}}, "a neighbour", true, true}},
          10,
          11,
          std::int64_t{1} << 40,
          Accuracy{{error}, 3, 100, true},
          {{FindingKind::out_of_bounds, "past the end", "shifted"}},
          {"b", "a"},
          "reported",
          "config",
          true,
          true,
          std::vector<std::string>{"x"},
          {"sum/mine/f16/n=4"},
          0.25,
          {"acceptance"},
          {{"counter", 12}},
          Timer::events,
          {{{"kernel", "0123", {4, 1, 1}, {128, 1, 1}, {2, 1, 1}, 32, 1024, 8}, 2, 900, 0.5, 0.25, 1.5}},
          0.01,
          {"0123abcd+2"}};
}

TEST(Documents, AResultComesBackWhole) {
  const Result result{full_info(), {full_case()}};
  EXPECT_TRUE(parse_result(result_text(result), "file") == result) << result_text(result);
}

TEST(Documents, AreLaidOutLikeAnyOtherJson) {
  CaseResult odd{.id = "odd", .counters = {{"a \"b\" \\ \n é", 1}}};
  for (const Result& result : {Result{}, Result{full_info(), {full_case(), odd}}}) {
    const std::string text = result_text(result);
    EXPECT_EQ(text, pretty_json(parse_json(text, "file")));
    EXPECT_TRUE(parse_result(text, "file") == result);
  }
}

TEST(Documents, ATuningTableComesBackWhole) {
  const Tuning tuning{"H100",
                      {{{{"cublas", "13.1"}}, {{"gemm/tuned/f16/m=1", {"cublaslt", "algo=2", 1, 2}}}}}};
  const TemporaryFolder folder;
  save_document(folder.path() / "table.json", tuning_text(tuning));
  EXPECT_TRUE(load_tuning(folder.path() / "table.json") == tuning);
}

TEST(Documents, AResultThatIsCutAnywhereIsRefusedByName) {
  const std::string text = result_text({{}, {{.id = "sum"}}});
  for (std::size_t length = 0; length <= text.rfind('}'); ++length)
    EXPECT_TRUE(fails_with("cut.json", [&] { parse_result(text.substr(0, length), "cut.json"); })) << length;
}

TEST(Documents, AnotherKindANewerVersionAndARepeatedIdAreRefused) {
  EXPECT_TRUE(fails_with("where a result is needed", [] { parse_result(verdict_text({}), "file"); }));
  EXPECT_TRUE(fails_with("version 2", [] { parse_result(R"({"schema_version": 2})", "file"); }));
  EXPECT_TRUE(
      fails_with("two cases", [] { parse_result(result_text({{}, {full_case(), full_case()}}), "file"); }));
}

TEST(Documents, OddRunsAloneInAPairedResultRanApart) {
  Result result{.cases = {{.id = "apart", .runs = {{.index = 1}, {.index = 3}}},
                          {.id = "paired", .runs = {{.index = 0}, {.index = 1}}}}};
  result.info.paired_with = "base";
  const Result read = parse_result(result_text(result), "file");
  EXPECT_TRUE(read.cases[0].runs[0].apart);
  EXPECT_FALSE(read.cases[1].runs[1].apart);
}

TEST(Limits, OfTheSuiteReplaceTheirOwnDefaultAloneAndOnlyWidenAProbes) {
  const Rules tight{.tolerance = {.rel_l2 = 1e-6}};
  const Rules loose{.tolerance = {.rel_l2 = 1e-2}};
  OutputError error{.defaults = {1e-4, 1}};
  EXPECT_EQ(limits_in_force(error, tight), (Tolerance{1e-6, 1}));
  error.probe = "shifted";
  EXPECT_EQ(limits_in_force(error, tight), (Tolerance{1e-4, 1}));
  EXPECT_EQ(limits_in_force(error, loose), (Tolerance{1e-2, 1}));
  error.exact = true;
  EXPECT_EQ(limits_in_force(error, loose), error.defaults);
}

}  // namespace
}  // namespace opgate
