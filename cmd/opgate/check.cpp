#include "gate.h"
#include "keep.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace opgate::cli {
namespace {

ExitCode check_suite(const CheckFlags& flags) {
  const SharedFlags& shared = flags.shared;
  if (!flags.paired && (!flags.base_env.empty() || flags.harness_from))
    fail("--base-env and --harness-from need --paired.");
  if (flags.paired && flags.baseline) fail("--paired measures the base, so it takes no --baseline.");
  flags.post.validate();
  check_destinations(shared, flags.result);
  Gate gate(flags);  // its workers' session defers interrupts until the run is kept
  const auto [result, verdict] = gate.run();
  const bool kept = keep_run(result, verdict, shared, flags.result);
  return final_exit_code(deliver(verdict, shared, interrupt_requested() ? PostFlags() : flags.post), kept);
}

void define_check(const Command& command) {
  auto& flags = command.state<CheckFlags>();
  command.option("--base", flags.base, "REF|DIR",
                 "What the change is held against: a git ref, or a checkout that is built (default: the pull "
                 "request's base)");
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
  command.output("--result", flags.result,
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
