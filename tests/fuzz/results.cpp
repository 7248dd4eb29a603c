// Result files of every format, and verdicts. What is read goes on through the judge and the reports.
#include "formats/read.h"
#include "formats/sides.h"
#include "judge/judge.h"
#include "model/documents.h"
#include "report/report.h"
#include "support/encoding.h"
#include "target.h"

namespace opgate::fuzz {
namespace {

void show_and_reread(const Verdict& verdict) {
  without_refusal([&] {
    for (const OutputFormat format :
         {OutputFormat::table, OutputFormat::markdown, OutputFormat::csv, OutputFormat::junit})
      report::render(verdict, format, false);
    const Verdict reread = parse_verdict(verdict_text(verdict), "verdict");
    require(reread.outcome == verdict.outcome, "a saved verdict keeps its outcome");
  });
}

void fuzz_results(const std::string& bytes) {
  const std::vector<Result> results =
      formats::parse_results(decode_text(bytes, "input"), "/nonexistent/folder/input", {});
  const Result latest = formats::latest_as_one(results, "input");
  without_refusal([&] { return parse_result(result_text(latest), "result"); });
  const Mode mode = bytes.size() % 2 == 0 ? Mode::paired : Mode::stored;
  for (const Finding& finding : judge::judge(&latest, latest, {.mode = mode}).findings)
    require(finding.kind != FindingKind::slower, "a result is not slower than itself");
  show_and_reread(judge::judge(&results.front(), latest, {.mode = mode}));
}

void fuzz_verdict(const std::string& bytes) {
  const Verdict verdict = parse_verdict(decode_text(bytes, "input"), "input");
  show_and_reread(verdict);
}

// One reader takes all three; each has seeds, and so a share of the time, of its own.
const Target csv_target("csv", fuzz_results);
const Target harness_target("harness", fuzz_results);
const Target result_target("result", fuzz_results);
const Target verdict_target("verdict", fuzz_verdict);

}  // namespace
}  // namespace opgate::fuzz
