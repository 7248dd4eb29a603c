#include <fmt/format.h>

#include <cmath>

#include "for_all.h"
#include "formats/read.h"
#include "judge/judge.h"
#include "model/documents.h"
#include "support/text.h"

namespace opgate::formats {
namespace {

std::string draw_text() {
  static const std::vector<std::string> pieces{"a", "NaN", ",", ";", "\"",   "\\", "\t",
                                               " ", "é",   "=", "/", "-inf", "{"};
  std::string text = "x";
  for (int i = draw(0, 5); i > 0; --i) text += *rc::gen::elementOf(pieces);
  return text + "x";
}

double draw_figure() {
  return std::exp(draw(-20'000, 20'000) / 1000.0);
}

std::vector<opgate::Run> draw_runs() {
  std::vector<opgate::Run> runs(static_cast<std::size_t>(draw(1, 2)));
  std::int64_t index = 0;
  for (opgate::Run& run : runs) {
    run.index = index += draw(1, 3);
    run.blocks.resize(static_cast<std::size_t>(draw(1, 5)));
    for (Block& block : run.blocks) block = {index += draw(1, 2), {draw_figure(), draw_figure()}};
  }
  return runs;
}

Result draw_result() {
  Result result{.info = {.id = draw_text(), .complete = draw(0, 5) > 0, .notes = {draw_text()}}};
  result.info.environment.variables[draw_text()] = draw_text();
  for (int i = draw(1, 3); i > 0; --i) {
    CaseResult measured{.id = fmt::format("{}{}", i, draw_text()),
                        .status = static_cast<CaseStatus>(std::max(0, draw(-6, 3))),
                        .message = draw_text(),
                        .runs = draw_runs(),
                        .peak_memory = draw(0, 1 << 30),
                        .kernels = {draw_text()}};
    measured.rules = {.tolerance = {.scaled = draw_figure()}, .checks = {.drift = draw(0, 1) == 0}};
    const double error = draw(0, 5) == 0 ? HUGE_VAL : draw_figure();
    measured.accuracy =
        Accuracy{{{.output = "out", .rel_l2 = {error}, .scaled = draw_figure(), .defaults = {1, 1}}}, 3};
    result.cases.push_back(std::move(measured));
  }
  // The same ids on both sides, mostly, so that cases are compared.
  result.cases.back().id = "shared";
  return result;
}

TEST(RoundTrip, OfAResult) {
  expect_for_all(
      [] {
        const Result result = draw_result();
        RC_ASSERT(parse_results(result_text(result), "result.json", {}) == std::vector{result});
      },
      100);
}

TEST(RoundTrip, OfAVerdict) {
  expect_for_all(
      [] {
        const Result base = draw_result();
        const Verdict verdict =
            judge::judge(&base, draw_result(), {.mode = draw(0, 1) == 0 ? Mode::paired : Mode::stored});
        RC_ASSERT(parse_verdict(verdict_text(verdict), "verdict.json") == verdict);
      },
      100);
}

TEST(RoundTrip, OfSamplesThroughACsvInAnyDialectAndOrder) {
  expect_for_all(
      [] {
        const Result result = draw_result();
        const std::string separator = *rc::gen::element<std::string>(",", ";", "\t");
        const bool decimal_comma = separator != "," && draw(0, 1) == 0;
        std::vector<std::string> rows;
        for (const CaseResult& measured : result.cases) {
          const std::string id = '"' + replace_all(measured.id, "\"", "\"\"") + '"';
          for (const opgate::Run& run : measured.runs) {
            for (const Block& block : run.blocks) {
              std::vector<std::string> lines;
              for (const double time : block.time_ns) {
                const std::string figure =
                    replace_all(fmt::format("{}", time), ".", decimal_comma ? "," : ".");
                lines.push_back(
                    join({std::to_string(block.index), figure, id, std::to_string(run.index)}, separator));
              }
              rows.insert(rows.begin() + draw(0, static_cast<int>(rows.size())), join(lines, "\n"));
            }
          }
        }
        const std::string text =
            join({"block", "time_ns", "case", "run"}, separator) + "\n" + join(rows, "\n");
        const Result read = parse_results(text, "samples.csv", {}).at(0);
        RC_ASSERT(read.cases.size() == result.cases.size());
        for (const CaseResult& measured : result.cases)
          RC_ASSERT(index_by_id(read).at(measured.id)->runs == measured.runs);
      },
      100);
}

}  // namespace
}  // namespace opgate::formats
