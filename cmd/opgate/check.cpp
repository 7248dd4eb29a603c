#include "deliver.h"
#include "history/record.h"
#include "judge/judge.h"
#include "keep.h"
#include "measure/git_checkout.h"
#include "measure_flags.h"
#include "model/documents.h"
#include "output.h"
#include "stored_baseline.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace opgate::cli {
namespace {

struct CheckFlags {
  SharedFlags shared;
  MeasureFlags measure;
  PostFlags post;
  std::optional<std::string> base;
  bool paired = false;
  std::vector<std::string> base_env;
  std::vector<std::string> head_env;
  std::optional<std::string> harness_from;
  std::optional<std::string> baseline;
  std::optional<std::string> result;
};

std::string check_command_line(const CheckFlags& flags) {
  std::string line = command_line("check", flags.shared);
  const auto add = [&](std::string_view flag, const std::string& value) {
    line += fmt::format(" {} {}", flag, shell_quote(value));
  };
  if (flags.base) add("--base", *flags.base);
  if (flags.paired) line += " --paired";
  if (flags.harness_from) add("--harness-from", *flags.harness_from);
  if (flags.baseline) add("--baseline", *flags.baseline);
  for (const std::string& assignment : flags.base_env) add("--base-env", assignment);
  for (const std::string& assignment : flags.head_env) add("--head-env", assignment);
  return redact_secrets(line);
}

/// Nothing where the base has no suite.
std::optional<measure::Checkout> check_open_base(const CheckFlags& flags, const measure::Checkout& head) {
  const Variables variables = parse_variables(flags.base_env, "--base-env");
  if (!flags.base && variables == head.variables)
    fail("--paired needs a base. Name one with --base REF or --base DIR.");
  if (flags.base && !fs::is_directory(*flags.base))
    return measure::check_out(head, {*flags.base, flags.harness_from, variables, tell});
  if (flags.harness_from)
    fail("--harness-from would change the files of the base's folder. Give --base a git ref.");
  return measure::open_base(flags.base ? fs::path(*flags.base) : head.location.folder, head, variables);
}

ExitCode check_suite(const CheckFlags& flags) {
  const SharedFlags& shared = flags.shared;
  if (!flags.paired && (!flags.base_env.empty() || flags.harness_from))
    fail("--base-env and --harness-from need --paired.");
  if (flags.paired && flags.baseline) fail("--paired measures the base, so it takes no --baseline.");
  flags.post.validate();
  const measure::Options options = flags.measure.options(shared);
  check_destinations(shared, flags.result);
  const measure::Checkout head =
      measure::open_checkout(shared.location(), parse_variables(flags.head_env, "--head-env"));
  measure::Session session(head, flags.paired ? check_open_base(flags, head) : std::nullopt, options);

  const Device& device = session.environment().device;
  std::optional<Result> baseline;
  if (flags.baseline) {
    baseline = load_result(*flags.baseline);
  } else if (!flags.paired || fs::exists(head.location.baseline(device))) {
    baseline = load_baseline(head.location, device);
  }
  measure::Work work = flags.measure.work(session.cases(), shared, baseline ? &*baseline : nullptr);
  work.base_cases = session.base_cases();
  work.policy.command = check_command_line(flags);
  if (!flags.paired) {
    judge::require_same_device(baseline->info, {.environment = session.environment()});
    work.baseline = &*baseline;
    work.policy.learned_thresholds = history::learned_thresholds(
        shared.database(), device, &baseline->info.environment.device, head.suite.renamed);
  }
  measure::Measured measured = session.measure(work);
  if (flags.post.pull_request)
    measured.head.info.source.pull_request = std::to_string(*flags.post.pull_request);

  work.policy.mode = flags.paired && !measured.base ? Mode::paired : measured.mode;
  const Verdict verdict =
      judge::judge(measured.base ? &*measured.base : work.baseline, measured.head, work.policy);
  const bool kept = keep_run(measured.head, verdict, shared, flags.result);
  return final_exit_code(deliver(verdict, shared, interrupt_requested() ? PostFlags() : flags.post), kept);
}

void define_check(const Command& command) {
  auto& flags = command.state<CheckFlags>();
  command.option("--base", flags.base, "REF|DIR",
                 "What the change is measured against: a git ref, or a checkout that is built");
  command.flag("--paired", flags.paired,
               "Measure the base and the head in turns, instead of using the stored baseline");
  command.option("--base-env", flags.base_env, "NAME=VALUE",
                 "Set a variable for the base alone. May be repeated");
  command.option("--head-env", flags.head_env, "NAME=VALUE",
                 "Set a variable for the head alone. May be repeated");
  command.option("--harness-from", flags.harness_from, "REF",
                 "Lay this ref's suite and provider sources over the base");
  command.option("--baseline", flags.baseline, "FILE",
                 "The stored result to judge against (default: this device's in baselines/)");
  flags.measure.add_selection(command, flags.shared);
  flags.measure.add_shard(command);
  flags.measure.add_sampling(command);
  flags.shared.add_output(command, "Write the verdict as JSON (the latest is in .opgate/verdict.json too)");
  command.option("--result", flags.result, "FILE",
                 "Write the result as JSON (the latest is in .opgate/result.json too)");
  flags.shared.add_format(command);
  flags.post.add(command);
  command.example("opgate check", "Against this device's stored baseline");
  command.example("opgate check --base main --paired --post github",
                  "Against main, closely enough to see 2%");
  command.example("opgate check --paired --head-env LD_LIBRARY_PATH=/opt/cuda-next/lib64",
                  "The same code on two versions of a library");
  command.action([&flags] { return check_suite(flags); });
}

const Registration check_registration(Group::gate, "check", "The gate: measure, judge, record and report",
                                      define_check);

}  // namespace
}  // namespace opgate::cli
