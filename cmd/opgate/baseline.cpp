#include "judge/judge.h"
#include "keep.h"
#include "measure_flags.h"
#include "model/documents.h"
#include "output.h"
#include "report/report.h"
#include "stored_baseline.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace opgate::cli {
namespace {

struct BaselineFlags {
  SharedFlags shared;
  MeasureFlags measure;
  std::optional<std::int64_t> runs;
};

ExitCode baseline_update(const BaselineFlags& flags) {
  const SharedFlags& shared = flags.shared;
  measure::Options options = flags.measure.options(shared);
  options.runs = static_cast<int>(std::min<std::int64_t>(flags.runs.value_or(5), 1000));
  measure::Session session(measure::open_checkout(shared.location()), std::nullopt, options);
  const fs::path path = session.head().location.baseline(session.environment().device);
  refuse_to_replace_newer(path);
  const Result result = session.measure(flags.measure.work(session.cases(), shared, nullptr)).head;
  throw_if_interrupted();
  const Verdict verdict =
      judge::judge(nullptr, result, {.mode = Mode::limits, .command = command_line("run", shared)});
  print(report::render(verdict, shared.format, use_colour()));
  if (verdict.outcome != Outcome::pass) {
    tell("the run has failures, so the baseline is left as it was");
    return exit_code_of(verdict.outcome);
  }
  save_document(path, result_text(result));
  tell("wrote " + display_path(path));
  return ExitCode::pass;
}

ExitCode baseline_show(const BaselineFlags& flags) {
  const SharedFlags& shared = flags.shared;
  const measure::Session session(measure::open_checkout(shared.location()), std::nullopt,
                                 flags.measure.options(shared));
  const Result baseline = load_baseline(shared.location(), session.environment().device);
  const Verdict verdict = judge::judge(nullptr, baseline, {.mode = Mode::limits});
  print(shared.format == "json" ? result_text(baseline)
                                : report::render(verdict, shared.format, use_colour()));
  return ExitCode::pass;
}

void define_baseline(const Command& command) {
  auto& flags = command.state<BaselineFlags>();
  const Command update = command.subcommand("update", "Measure, and write this device's baseline");
  flags.measure.add_selection(update, flags.shared);
  flags.measure.add_sampling(update);
  update.option("--runs", flags.runs, 1, "Measure in this many fresh processes (default: 5)");
  flags.shared.add_format(update);
  update.action([&flags] { return baseline_update(flags); });

  const Command show = command.subcommand("show", "Print this device's baseline");
  flags.shared.add_suite(show);
  flags.shared.add_device(show);
  flags.shared.add_format(show);
  show.action([&flags] { return baseline_show(flags); });
}

const Registration baseline_registration(Group::gate, "baseline", "Write or show this device's baseline",
                                         define_baseline);

}  // namespace
}  // namespace opgate::cli
