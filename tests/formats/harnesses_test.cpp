#include <fmt/format.h>
#include <gmock/gmock.h>

#include "formats/read.h"
#include "formats/sides.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::formats {
namespace {

using Summary = std::vector<std::string>;

/// Each case as "id status time samples".
Summary summary_of(const Result& result) {
  Summary lines;
  for (const CaseResult& measured : result.cases) {
    std::size_t samples = 0;
    for (const opgate::Run& run : measured.runs) {
      for (const Block& block : run.blocks) samples += block.time_ns.size();
    }
    lines.push_back(fmt::format("{} {} {:.6g} {}", measured.id, name_of(measured.status),
                                measured.time_ns.value_or(Estimate{}).value, samples));
  }
  return lines;
}

std::vector<Result> sample_file(const char* name) {
  return read_results(fs::path("data") / name, {});
}

auto is_refused_with(const char* message) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(message));
}

TEST(GoogleBenchmark, KeepsAggregatesOutAndErrorsIn) {
  const Result result = sample_file("google-benchmark.json").at(0);
  EXPECT_EQ(summary_of(result), (Summary{"BM_copy/64 ok 2000 2", "BM_only_aggregates ok 30 1",
                                         "BM_device crashed 0 0", "BM_hopper skipped 0 0"}));
  EXPECT_EQ(result.info.date, "2026-03-01T11:00:00Z");
  EXPECT_EQ(result.cases[2].message, "no device");
}

TEST(GoogleBenchmark, TellsOldAggregatesByTheirNames) {
  EXPECT_EQ(summary_of(sample_file("google-benchmark-old.json").at(0)),
            (Summary{"BM_sort ok 20 2", "BM_running_mean ok 7 1"}));
}

TEST(GoogleBenchmark, ThatIsCutShortOrInAnUnknownUnitIsRefused) {
  const std::string text = read_text("data/google-benchmark.json");
  EXPECT_THAT([&] { parse_results(text.substr(0, text.find("\"skipped\"")), "cut.json", {}); },
              is_refused_with("line 17"));
  EXPECT_THAT([&] { parse_results(replace_all(text, "\"us\"", "\"ticks\""), "x.json", {}); },
              is_refused_with("'ticks'"));
}

TEST(Nvbench, GivesAResultForEachDevice) {
  const std::vector<Result> results = sample_file("nvbench.json");
  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(summary_of(results[0]),
            (Summary{"copy/N=1 ok 2500 1", "copy/N=2 skipped 0 0", "copy/N=3 crashed 0 0"}));
  EXPECT_THAT(results[0].info.notes.at(0), testing::HasSubstr("run.json-bin/0.bin"));
  EXPECT_EQ(results[1].info.environment.device.model, "Card B");
  EXPECT_EQ(summary_of(latest_as_one(results, "nvbench.json")).back(), "copy/N=1/device=1 ok 9000 1");
  EXPECT_EQ(summary_of(sample_file("nvbench-old.json").at(0)), Summary{"copy ok 4000 1"});
}

TEST(Nvbench, ReadsSampleFilesThatBelongToIt) {
  const TemporaryFolder folder;
  fs::copy_file("data/nvbench.json", folder.path() / "renamed.json");
  const auto first_case_with = [&](const std::vector<float>& seconds) {
    write_atomically(folder.path() / "run.json-bin/0.bin",
                     {reinterpret_cast<const char*>(seconds.data()), seconds.size() * 4});
    return summary_of(read_results(folder.path() / "renamed.json", {}).at(0)).at(0);
  };
  EXPECT_EQ(first_case_with({1e-6F, 4e-6F}), "copy/N=1 ok 2000 2");
  EXPECT_EQ(first_case_with({7e-6F, 7e-6F}), "copy/N=1 ok 2500 1") << "another run's samples";
}

TEST(PytestBenchmark, UsesSamplesOnlyWhereAllAreThere) {
  const Result result = sample_file("pytest-benchmark.json").at(0);
  EXPECT_EQ(summary_of(result),
            (Summary{"t.py::whole ok 2e+06 2", "t.py::cut ok 3e+06 1", "t.py::summary ok 5e+06 1"}));
  EXPECT_EQ(result.info.source.commit, "abc123");
  EXPECT_EQ(result.info.environment.device.model, "A CPU");
}

TEST(ActionBenchmark, ConvertsRatesAndKeepsOtherFiguresApart) {
  const std::vector<Result> results = sample_file("data.js");
  ASSERT_EQ(results.size(), 3U);
  EXPECT_EQ(summary_of(results[0]),
            (Summary{"parse ok 2.5e+08 1", "BenchmarkHash ok 120 1", "binary size skipped 0 0"}));
  EXPECT_EQ(results[0].cases[1].counters, (std::map<std::string, double>{{"B/op", 64}, {"MB/s", 500}}));
  EXPECT_EQ(results[1].info.source.commit, results[2].info.source.commit);
  EXPECT_NE(results[1].info.id, results[2].info.id);
  EXPECT_EQ(summary_of(latest_as_one(results, "data.js")), Summary{"parse ok 2.5e+08 2"});
  EXPECT_THAT([] { parse_results(R"([{"name": "a", "value": 1, "unit": "widgets"}])", "x.json", {}); },
              is_refused_with("'widgets'"));
}

TEST(ActionBenchmark, NamesASuiteThatItsNewestCommitLacks) {
  const char* text = R"({"entries": {
      "weekly": [{"commit": {"id": "a"}, "date": 1774449000000, "benches": [{"name": "x", "value": 1, "unit": "ms"}]}],
      "daily": [{"commit": {"id": "b"}, "date": 1774450000000, "benches": [{"name": "y", "value": 1, "unit": "ms"}]}]}})";
  EXPECT_THAT(latest_as_one(parse_results(text, "data.js", {}), "data.js").info.notes,
              testing::Contains(testing::HasSubstr("'weekly'")));
}

TEST(Tritonbench, FailsAnyAccuracyThatIsNoPass) {
  const auto read = [](const std::string& accuracy) {
    return parse_results("n;mine-latency;mine-accuracy\n8;2;" + accuracy + "\n", "x.csv", {}).at(0);
  };
  EXPECT_EQ(read("True"), read("1"));
  EXPECT_EQ(read("FALSE"), read("0"));
  EXPECT_EQ(read("False").cases.at(0).faults.size(), 1U);
  EXPECT_NE(read("0").info.id, read("1").info.id);
  EXPECT_EQ(read("CUDA OOM").cases.at(0).status, CaseStatus::crashed);
}

TEST(Tritonbench, GivesTheSameFromCsvAndJson) {
  const Result result = sample_file("tritonbench.csv").at(0);
  EXPECT_EQ(summary_of(result), (Summary{"aten/(8, 8) ok 4000 1", "mine/(8, 8) ok 5000 1",
                                         "aten/(64, 64) ok 250000 1", "mine/(64, 64) crashed 0 0"}));
  EXPECT_EQ(result.cases[1].faults.at(0).kind, FindingKind::over_tolerance);
  EXPECT_EQ(result.cases, sample_file("tritonbench.json").at(0).cases);
}

TEST(Tritonbench, TakesItsTableAsASpreadsheetLeavesIt) {
  const auto read = [](const char* text) { return summary_of(parse_results(text, "x.csv", {}).at(0)); };
  EXPECT_EQ(read("ATEN-Latency,n\n2,8\n2,Total\n"), Summary{"aten/8 ok 2e+06 1"});
  EXPECT_EQ(read("n;aten-latency;aten-tflops\n8;;4\n"), Summary{"aten/8/per-GFLOP ok 250000 1"});
  EXPECT_THAT([&] { read("n;aten-latency\n;ms\n8;2\n"); },
              is_refused_with("x.csv:2: the row names no input"));
  EXPECT_THAT([&] { read("n;aten-latency;aten-tflops\n8;;4\n8/per-GFLOP;2;\n"); },
              is_refused_with("two cases"));
}

TEST(Json, WithAnAmbiguousDateSaysSo) {
  const std::string text = replace_all(read_text("data/google-benchmark.json"), "2026-03-01T", "01/03/2026 ");
  const RunInfo info = parse_results(text, "x.json", {}).at(0).info;
  EXPECT_EQ(info.date, "");
  EXPECT_THAT(info.notes.at(0), testing::HasSubstr("ambiguous"));
}

TEST(Json, OfAnotherKindOrTooDeepIsRefused) {
  EXPECT_THAT([] { parse_results(R"({"results": []})", "x.json", {}); },
              is_refused_with("x.json is JSON, but no result"));
  EXPECT_THAT([] { parse_results(std::string(100'000, '['), "x.json", {}); },
              is_refused_with("nested deeper"));
  EXPECT_THAT([] { parse_results(R"({"schema_version": 2})", "x.json", {}); },
              is_refused_with("schema version 2"));
}

}  // namespace
}  // namespace opgate::formats
