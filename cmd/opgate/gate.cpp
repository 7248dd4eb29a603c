#include "gate.h"

#include "history/record.h"
#include "judge/judge.h"
#include "measure/git_checkout.h"
#include "model/documents.h"
#include "output.h"
#include "stored_baseline.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace opgate::cli {
namespace {

std::string gate_command_line(const CheckFlags& flags, const std::optional<audit::Base>& base) {
  std::string line = command_line("check", flags.shared);
  const auto add = [&](std::string_view flag, const std::string& value) {
    line += fmt::format(" {} {}", flag, shell_quote(value));
  };
  // A base that came from CI's variables has to be named on another machine.
  if (flags.base || base) add("--base", flags.base ? *flags.base : base->commit.substr(0, 12));
  if (flags.paired) line += " --paired";
  if (flags.harness_from) add("--harness-from", *flags.harness_from);
  if (flags.baseline) add("--baseline", *flags.baseline);
  for (const std::string& assignment : flags.base_env) add("--base-env", assignment);
  for (const std::string& assignment : flags.head_env) add("--head-env", assignment);
  return redact_secrets(line);
}

bool gate_names_own_folder(const std::string& base, const measure::Checkout& head) {
  return fs::is_directory(base) &&
         (fs::equivalent(base, head.location.folder) || fs::equivalent(base, head.top));
}

/// Gives the base's cases, or a baseline's, the ids that the head's suite has renamed them to.
template <class Cases>
void gate_follow_renames(Cases& cases, const suite::Suite& suite, const std::vector<Case>& listed) {
  if (suite.renamed.empty()) return;
  std::set<std::string> in_head;
  std::set<std::string> taken;
  for (const Case& c : listed) in_head.insert(c.id);
  for (const auto& c : cases) taken.insert(c.id);
  for (auto& c : cases) {
    std::string id = suite::current_id(suite.renamed, c.id);
    if (!in_head.contains(c.id) && in_head.contains(id) && taken.insert(id).second) c.id = std::move(id);
  }
}

}  // namespace

Gate::Gate(const CheckFlags& flags)
    : flags_(flags),
      options_(flags.measure.options(flags.shared)),
      head_(measure::open_checkout(flags.shared.location(), parse_variables(flags.head_env, "--head-env"))),
      base_variables_(parse_variables(flags.base_env, "--base-env")),
      base_is_head_(flags.paired && base_variables_ != head_.variables &&
                    (!flags.base || gate_names_own_folder(*flags.base, head_))),
      base_(base_is_head_ ? std::nullopt : audit::find_base(head_.location, flags.base)),
      paired_(flags.paired) {
  if (paired_ && !base_ && !base_is_head_)
    fail("--paired needs a base. Name one with --base REF or --base DIR.");
  session_ = std::make_unique<measure::Session>(head_, paired_ ? open_base() : std::nullopt, options_);
  review_.emplace(audit::ReviewRequest{head_.location, base_, session_->catalog(), flags.shared.filters});
  choose_baseline();
}

/// Nothing where the base has no suite.
std::optional<measure::Checkout> Gate::open_base() const {
  if (base_ && base_->folder.empty())
    return measure::check_out(head_, {base_->commit, flags_.harness_from, base_variables_, tell});
  if (flags_.harness_from)
    fail("--harness-from would change the files of the base's folder. Give --base a git ref.");
  return measure::open_base(base_is_head_ ? head_.location.folder : fs::path(*flags_.base), head_,
                            base_variables_);
}

void Gate::choose_baseline() {
  const Device& device = session_->environment().device;
  if (flags_.baseline) {
    baseline_ = load_result(*flags_.baseline);
  } else if (const Result* stored = review_->baseline(device)) {
    baseline_ = *stored;
    thresholds_.merged_acceptances = review_->merged_acceptances(device_slug(device));
  } else if (!paired_) {
    baseline_ = load_baseline(head_.location, device);
  }
  if (!baseline_) return;
  judge::require_same_device(baseline_->info, {.environment = session_->environment()});
  gate_follow_renames(baseline_->cases, head_.suite, session_->cases());
  if (paired_) return;
  thresholds_.learned_thresholds = history::learned_thresholds(
      flags_.shared.database(), device, &baseline_->info.environment.device, head_.suite.renamed);
}

bool Gate::machine_differs(const Environment& environment) const {
  const Environment& stored = baseline_->info.environment;
  const bool other_timer = stored.timer != environment.timer && stored.timer != Timer::unknown &&
                           environment.timer != Timer::unknown;
  return other_timer || !judge::environment_changes(stored, environment).empty();
}

/// Only the base's code on this machine can tell what the machine did. False where it cannot be run.
bool Gate::pair_with_base() {
  tell("the environment is not the baseline's, so the base is measured here too");
  std::string obstacle = "it has no suite";
  // The session goes first: it defers interrupts, which a long build must not, and a card may allow one
  // process alone.
  session_.reset();
  try {
    if (std::optional<measure::Checkout> base = open_base()) {
      session_ = std::make_unique<measure::Session>(head_, std::move(base), options_);
      paired_ = true;
      return true;
    }
  } catch (const Error& error) {
    obstacle = error.what();
  }
  notes_.push_back("The base cannot be run here, so nothing is put down to the environment: " + obstacle);
  session_ = std::make_unique<measure::Session>(head_, std::nullopt, options_);
  return false;
}

measure::Measured Gate::measure() {
  const std::vector<Case> cases = session_->cases();
  measure::Work work = flags_.measure.work(cases, flags_.shared, baseline_ ? &*baseline_ : nullptr);
  if (work.selection.shard) {
    std::set<std::string>& ids = thresholds_.cases_of_all_shards.emplace();
    for (Case& c : suite::select(cases, work.selection)) ids.insert(std::move(c.id));
  }
  work.base_cases = session_->base_cases();
  gate_follow_renames(work.base_cases, head_.suite, cases);
  if (!paired_) {
    work.baseline = &*baseline_;
    work.policy = thresholds_;
  }
  measure::Measured measured = session_->measure(work);
  if (flags_.post.pull_request)
    measured.head.info.source.pull_request = std::to_string(*flags_.post.pull_request);
  return measured;
}

/// The base's operators as they are now, on the cases that the head ran. Nothing where it cannot be run.
std::optional<Result> Gate::run_base_briefly(const Result& head) {
  tell("an operator differs from the baseline's, so the base is run to see whether this change did that");
  const DeviceKind device = session_->environment().device.kind;
  std::string obstacle = "it has no suite";
  session_.reset();
  try {
    if (std::optional<measure::Checkout> base = open_base()) {
      session_ = std::make_unique<measure::Session>(
          std::move(*base), std::nullopt,
          measure::Options{.target = {device, options_.target.index}, .samples = 1});
      measure::Work work{session_->cases()};
      std::erase_if(work.cases, [&, ran = index_by_id(head)](const Case& c) {
        return !ran.contains(c.id) && !ran.contains(suite::current_id(head_.suite.renamed, c.id));
      });
      Result result = session_->measure(work).head;
      throw_if_interrupted();
      return result;
    }
  } catch (const Error& error) {
    obstacle = error.what();
  }
  notes_.push_back("The base cannot be run here, so earlier acceptances are taken to cover the operators: " +
                   obstacle);
  return std::nullopt;
}

Verdict Gate::judge(const measure::Measured& measured) {
  const Result* base_run = measured.base ? &*measured.base : nullptr;
  const Result* stored = baseline_ ? &*baseline_ : nullptr;
  judge::Policy policy =
      review_->policy(paired_ && base_run == nullptr ? Mode::paired : measured.mode, measured.head, base_run);
  // A stored baseline cannot tell this change's weakening from the one that a merged acceptance was for.
  const auto is_excused = [](const Finding& one) {
    return one.accepted && one.kind != FindingKind::baseline_worsened;
  };
  if (base_ && !paired_ && measured.head.info.complete &&
      std::any_of(policy.findings.begin(), policy.findings.end(), is_excused)) {
    if (const std::optional<Result> base_now = run_base_briefly(measured.head))
      policy = review_->policy(measured.mode, measured.head, &*base_now);
  }
  policy.command = gate_command_line(flags_, base_);
  policy.cases_of_all_shards = thresholds_.cases_of_all_shards;
  policy.learned_thresholds = thresholds_.learned_thresholds;
  policy.merged_acceptances = thresholds_.merged_acceptances;
  if (policy.mode == Mode::paired) {
    policy.stored_baseline = stored;
    return judge::judge(base_run, measured.head, policy);
  }
  // On a card that allows one process alone, the base was measured before the head and not in turns with it.
  if (base_run != nullptr && (stored == nullptr || !machine_differs(base_run->info.environment))) {
    policy.merged_acceptances.clear();
    return judge::judge(base_run, measured.head, policy);
  }
  policy.rerun_base = base_run;
  const RunInfo& now = measured.head.info;
  policy.code_is_baselines = stored != nullptr && stored->info.suite.providers == now.suite.providers &&
                             !machine_differs(now.environment) && !now.source.experiment;
  return judge::judge(stored, measured.head, policy);
}

Gate::Outcome Gate::run() {
  const bool may_pair = !paired_ && base_;
  const bool differs_at_once = may_pair && machine_differs(session_->environment());
  if (differs_at_once) pair_with_base();
  measure::Measured measured = measure();
  // Some libraries give their version only once a case has loaded them.
  if (may_pair && !differs_at_once && !interrupt_requested() &&
      machine_differs(measured.head.info.environment) && pair_with_base())
    measured = measure();
  Verdict verdict = judge(measured);
  verdict.notes.insert(verdict.notes.end(), notes_.begin(), notes_.end());
  verdict.notes.insert(verdict.notes.end(), review_->notes().begin(), review_->notes().end());
  return {std::move(measured.head), std::move(verdict)};
}

}  // namespace opgate::cli
