#include <algorithm>

#include "deliver.h"
#include "format_flags.h"
#include "formats/sides.h"
#include "judge/judge.h"
#include "suite/suite.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::cli::compare_command {
namespace {

struct Flags {
  SharedFlags shared;
  FormatFlags format;
  PostFlags post;
  std::string base;
  std::string head;
  bool paired = false;
  bool allow_undecided = false;
  std::optional<double> threshold;
};

Result read_side(const std::string& path, const Flags& flags) {
  formats::ReadOptions options = flags.format.options(flags.shared);
  options.last_sitting_only = true;
  Result result = formats::latest_as_one(formats::read_results(path, options), display_path(path));
  std::erase_if(result.cases,
                [&](const CaseResult& one) { return !passes_filters(flags.shared.filters, one.id); });
  // A run's own filters stay, since they say which of the base's cases it was never asked for.
  if (result.info.selection.filters.empty()) result.info.selection.filters = flags.shared.filters;
  for (CaseResult& measured : result.cases) {
    if (flags.threshold) measured.rules.threshold = measured.rules.stored_threshold = flags.threshold;
    if (flags.allow_undecided) measured.rules.allow_undecided = true;
  }
  return result;
}

void check_filters(const std::vector<std::string>& filters, const Result& base, const Result& head) {
  for (const std::string& filter : filters) {
    const auto matches = [&](const CaseResult& one) { return glob_match(filter, one.id); };
    if (std::ranges::none_of(base.cases, matches) && std::ranges::none_of(head.cases, matches)) {
      fail("--filter {} matches no case in either file. Run without it to see the ids.", shell_quote(filter));
    }
  }
}

ExitCode run(const Flags& flags) {
  flags.post.validate();
  Result base = read_side(flags.base, flags);
  Result head = read_side(flags.head, flags);
  check_filters(flags.shared.filters, base, head);
  formats::require_comparable(base, head, flags.base);
  if (!flags.shared.device_choice().kind)
    formats::share_device_kind(base.info.environment.device, head.info.environment.device);
  judge::Policy policy{.mode = flags.paired ? Mode::paired : Mode::stored};
  if (flags.shared.suite) policy.acceptances = suite::load(flags.shared.location()).acceptances;
  Verdict verdict = judge::judge(&base, head, policy);
  for (const std::string& note : base.info.notes) {
    if (!contains(head.info.notes, note)) verdict.notes.push_back("Base: " + note);
  }
  return deliver(verdict, flags.shared, flags.post);
}

void define(const Command& command) {
  auto& flags = command.state<Flags>();
  command.required("BASE", flags.base, "The result to compare with");
  command.required("HEAD", flags.head, "The result to judge");
  command.flag("--paired", flags.paired,
               "Blocks with equal run and block numbers were measured back to back");
  command.share("--threshold", flags.threshold,
                "The smallest slowdown that counts, such as 5%, for every case");
  command.flag("--allow-undecided", flags.allow_undecided, "Let a case pass whose speed is undecided");
  command.option("--suite", flags.shared.suite, "FILE", "A suite whose [[accept]] tables count");
  flags.shared.add_device(command, "The kind of device, for files that name none (default: cpu)");
  flags.shared.add_filter(command);
  flags.format.add(command);
  flags.shared.add_output(command, "Write the verdict as JSON");
  flags.shared.add_format(command);
  flags.post.add(command);
  command.example("opgate compare before.json after.json", "Results of opgate, or of another harness");
  command.example("opgate compare base.csv head.csv --paired --device cuda",
                  "Samples that two builds took in turns");
  command.example("opgate compare old.csv new.csv --column case=kernel --column time=latency --unit ms",
                  "A CSV with columns of its own");
  command.action([&flags] { return run(flags); });
}

const Registration registration(Group::gate, "compare",
                                "Judge two result files, of opgate or another harness", define);

}  // namespace
}  // namespace opgate::cli::compare_command
