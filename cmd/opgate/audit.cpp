#include <algorithm>

#include "audit/render.h"
#include "audit/review.h"
#include "deliver.h"
#include "judge/judge.h"
#include "measure/catalog.h"
#include "measure/source.h"
#include "model/documents.h"
#include "output.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/parse_moment.h"
#include "support/text.h"

namespace opgate::cli {
namespace {

struct AuditFlags {
  SharedFlags shared;
  PostFlags post;
  std::optional<std::string> base;
  bool log = false;
  bool slack = false;
  std::optional<std::string> creep;
  std::optional<std::string> since;
  audit::WatchFlags watch;

  [[nodiscard]] bool gives_verdict() const { return !log && !slack && !creep; }
};

void audit_check_flags(const AuditFlags& flags) {
  if (int{flags.base.has_value()} + int{flags.log} + int{flags.slack} + int{flags.creep.has_value()} > 1)
    fail("--base, --log, --slack and --creep are four reports. Ask for one at a time.");
  if (flags.since && !flags.log) fail("--since goes with --log. For steps that add up, use: --creep REF");
  if (flags.slack && !(flags.watch.globs.empty() && flags.watch.patterns.empty()))
    fail(
        "--slack needs errors on record, which ordinary tests have none of. Leave out --watch and "
        "--pattern.");
  if (!flags.gives_verdict() && (flags.shared.format == "junit" || !flags.post.targets.empty()))
    fail("--post and --format junit need a verdict, which only --base gives.");
  flags.post.validate();
}

/// The built-in operators are the same on every device. Which device a name runs on is left open, since the
/// user's providers may offer it on the other.
Catalog audit_catalog() {
  return {.operators = measure::built_in_catalog(DeviceKind::cpu).operators, .complete = false};
}

/// Passing a project that has nothing to audit would hide a wrong folder.
void audit_require_subject(const AuditFlags& flags, const suite::Location& location, bool base_has_rules) {
  if (location.built_in && !base_has_rules && flags.watch.globs.empty() &&
      !fs::is_directory(location.baselines_folder()))
    fail("there is no opgate.toml here or above. Name one with --suite, or name tests with --watch GLOB.");
}

RunInfo audit_run_info(const audit::Snapshot& snapshot, const Source& source) {
  return {
      .date = format_moment(now()),
      .harness = fmt::format("opgate {}", opgate_version()),
      .source = source,
      .suite = {snapshot.suite.name, snapshot.has_suite() ? snapshot.suite_file : "", snapshot.suite.digest}};
}

ExitCode audit_against_base(const AuditFlags& flags) {
  const suite::Location location = flags.shared.location();
  const std::optional<audit::Base> base = audit::find_base(location, flags.base);
  if (!base)
    fail(
        "say what to audit: --base REF, --log, --slack or --creep REF. In a pull request, CI gives the "
        "base.");
  audit::Review review({location, base, audit_catalog(), flags.shared.filters, flags.watch,
                        flags.shared.device_choice().kind});
  audit_require_subject(flags, location, review.base().has_suite() || !review.base().baselines.empty());
  review.check_filters();

  const std::optional<Git> git = Git::find(location.folder);
  const Result before{audit_run_info(review.base(), {.commit = base->commit})};
  const Result after{audit_run_info(review.head(), git ? measure::describe_source(*git) : Source())};
  Verdict verdict = judge::judge(&before, after, review.policy());
  verdict.notes.insert(verdict.notes.end(), review.notes().begin(), review.notes().end());
  return deliver(verdict, flags.shared, flags.post);
}

template <class Report>
ExitCode audit_show(const Report& report, const SharedFlags& shared) {
  if (shared.output) save_document(*shared.output, audit::json_text(report));
  print(audit::render(report, shared.format, use_colour()));
  for (const std::string& note : report.notes) tell(note);
  return ExitCode::pass;
}

/// An empty report must not come from a slip of the pen. A filter may name a case or a watched file.
void audit_check_filters(const AuditFlags& flags, const Git& git) {
  const std::vector<std::string>& filters = flags.shared.filters;
  if (filters.empty()) return;
  const auto is_named = [&](const std::string& path) { return passes_filters(filters, path); };
  if (std::ranges::none_of(split(git.output({"ls-files", "-z"}), '\0'), is_named))
    audit::Review({flags.shared.location(), std::nullopt, audit_catalog(), filters}).check_filters();
}

ExitCode audit_past(const AuditFlags& flags, audit::Checkout& checkout) {
  const Git& git = checkout.require_objects(flags.log ? "opgate audit --log" : "opgate audit --creep").git();
  audit::LogRequest request{.catalog = audit_catalog(),
                            .filters = flags.shared.filters,
                            .watch = flags.watch,
                            .only_device = flags.shared.device_choice().kind};
  if (flags.creep) {
    request.since_commit = git.commit(*flags.creep);
    const audit::CreepReport report = audit::find_creep(checkout, request);
    if (report.creeps.empty()) audit_check_filters(flags, git);
    return audit_show(report, flags.shared);
  }
  if (flags.since) request.since_commit = git.find_commit(*flags.since).value_or("");
  if (flags.since && request.since_commit.empty())
    request.since_date = require_moment(*flags.since, "--since names no commit here");
  audit::Log log = audit::read_log(checkout, request);
  if (log.entries.empty()) audit_check_filters(flags, git);
  return audit_show(request.filters.empty() ? audit::condensed(std::move(log)) : log, flags.shared);
}

ExitCode audit_run(const AuditFlags& flags) {
  audit_check_flags(flags);
  if (flags.gives_verdict()) return audit_against_base(flags);
  const suite::Location location = flags.shared.location();
  audit_require_subject(flags, location, false);
  audit::Checkout checkout(location);
  if (!flags.slack) return audit_past(flags, checkout);
  return audit_show(audit::find_slack(checkout.now(), audit_catalog(), flags.shared.filters,
                                      flags.shared.device_choice().kind),
                    flags.shared);
}

void audit_define(const Command& command) {
  auto& flags = command.state<AuditFlags>();
  command.option("--base", flags.base, "REF|DIR",
                 "Fail on what was weakened since (default: the pull request's base)");
  command.flag("--log", flags.log, "List every change of a limit or baseline in git history");
  command.option("--since", flags.since, "DATE|REF", "With --log: leave out what is older");
  command.flag("--slack", flags.slack, "List limits that are far too loose, or nearly used up");
  command.option("--creep", flags.creep, "REF",
                 "List the small or accepted steps that add up since a commit or tag");
  command.option("--watch", flags.watch.globs, "GLOB",
                 "Audit the tolerances in these source files too. May be repeated");
  command.option("--pattern", flags.watch.patterns, "NAME",
                 "One more name of a tolerance in watched files. May be repeated");
  flags.shared.add_suite(command);
  flags.shared.add_filter(command);
  flags.shared.add_device(command, "Only the limits and baselines of this kind of device (default: both)");
  flags.shared.add_output(command, "Write the JSON here too");
  flags.shared.add_format(command);
  flags.post.add(command);
  command.example("opgate audit --base main", "What this branch loosens");
  command.example("opgate audit --base main --watch 'tests/*.py'",
                  "The same for ordinary tests; needs no suite");
  command.example("opgate audit --log --filter 'gemm/*'", "Who changed these limits, when and why");
  command.example("opgate audit --creep v1.0", "What has added up since a release");
  command.action([&flags] { return audit_run(flags); });
}

const Registration audit_registration(Group::gate, "audit",
                                      "Show what changed in limits and baselines; needs no device",
                                      audit_define);

}  // namespace
}  // namespace opgate::cli
