#include <algorithm>

#include "deliver.h"
#include "format_flags.h"
#include "formats/latest.h"
#include "judge/judge.h"
#include "suite/suite.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::cli {
namespace {

struct CompareFlags {
  SharedFlags shared;
  FormatFlags format;
  PostFlags post;
  std::string base;
  std::string head;
  bool paired = false;
  bool allow_undecided = false;
  std::optional<double> threshold;
};

Result compare_read_side(const std::string& path, const CompareFlags& flags) {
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

void compare_check_filters(const std::vector<std::string>& filters, const Result& base, const Result& head) {
  for (const std::string& filter : filters) {
    const auto matches = [&](const CaseResult& one) { return glob_match(filter, one.id); };
    if (std::none_of(base.cases.begin(), base.cases.end(), matches) &&
        std::none_of(head.cases.begin(), head.cases.end(), matches)) {
      fail("--filter {} matches no case in either file. Run without it to see the ids.", shell_quote(filter));
    }
  }
}

/// Without --device, a file that names no device is taken to come from the other file's kind.
void compare_settle_device(Device& unnamed, const Device& other) {
  if (unnamed.model.empty() && !other.model.empty()) unnamed.kind = other.kind;
}

/// Against a base without figures every case would be new, and pass.
void compare_check_figures(const Result& base, const Result& head, const std::string& base_name) {
  const auto is_skipped = [](const CaseResult& one) { return one.status == CaseStatus::skipped; };
  if (!base.cases.empty() && std::ranges::all_of(base.cases, is_skipped)) {
    fail("{} has no time to compare with: every case is skipped, {} since {}.", base_name,
         base.cases.front().id, base.cases.front().message);
  }
  const auto is_rate = [](const CaseResult& one) { return formats::time_is_per(one) != "call"; };
  if (std::ranges::none_of(base.cases, is_rate) && std::ranges::none_of(head.cases, is_rate)) return;
  const auto in_base = index_by_id(base);
  for (const CaseResult& measured : head.cases) {
    const auto match = in_base.find(measured.id);
    if (match != in_base.end() && match->second->time_ns && measured.time_ns)
      formats::require_like_times(*match->second, measured);
  }
}

ExitCode compare_files(const CompareFlags& flags) {
  flags.post.validate();
  Result base = compare_read_side(flags.base, flags);
  Result head = compare_read_side(flags.head, flags);
  compare_check_filters(flags.shared.filters, base, head);
  compare_check_figures(base, head, flags.base);
  if (!flags.shared.device_choice().kind) {
    compare_settle_device(base.info.environment.device, head.info.environment.device);
    compare_settle_device(head.info.environment.device, base.info.environment.device);
  }
  judge::Policy policy{.mode = flags.paired ? Mode::paired : Mode::stored};
  if (flags.shared.suite) policy.acceptances = suite::load(flags.shared.location()).acceptances;
  Verdict verdict = judge::judge(&base, head, policy);
  for (const std::string& note : base.info.notes) {
    if (std::ranges::count(head.info.notes, note) == 0) verdict.notes.push_back("Base: " + note);
  }
  return deliver(verdict, flags.shared, flags.post);
}

void define_compare(const Command& command) {
  auto& flags = command.state<CompareFlags>();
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
  command.action([&flags] { return compare_files(flags); });
}

const Registration compare_registration(Group::gate, "compare",
                                        "Judge two result files, of opgate or another harness",
                                        define_compare);

}  // namespace
}  // namespace opgate::cli
