#include "gate/gate.h"

#include "baseline/stored.h"
#include "history/record.h"
#include "judge/judge.h"
#include "measure/git_checkout.h"
#include "model/documents.h"
#include "support/interrupt.h"

namespace opgate::gate {
namespace {

bool names_own_folder(const std::string& base, const measure::Checkout& head) {
  return fs::is_directory(base) &&
         (fs::equivalent(base, head.location.folder) || fs::equivalent(base, head.top));
}

/// Gives the base's cases, or a baseline's, the ids that the head's suite has renamed them to.
template <class Cases>
void follow_renames(Cases& cases, const suite::Suite& suite, const std::vector<Case>& listed) {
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

Gate::Gate(Request request)
    : request_(std::move(request)),
      base_is_head_(request_.paired && request_.base_variables != request_.head.variables &&
                    (!request_.base || names_own_folder(*request_.base, request_.head))),
      base_(base_is_head_ ? std::nullopt : repo::find_base(request_.head.location, request_.base)),
      paired_(request_.paired) {
  if (paired_ && !base_ && !base_is_head_)
    fail("--paired needs a base. Name one with --base REF or --base DIR.");
  session_ = std::make_unique<measure::Session>(request_.head, paired_ ? open_base() : std::nullopt,
                                                request_.options);
  review_.emplace(
      audit::ReviewRequest{request_.head.location, base_, session_->catalog(), request_.selection.filters});
  choose_baseline();
}

/// Nothing where the base has no suite.
std::optional<measure::Checkout> Gate::open_base() const {
  if (base_ && base_->folder.empty())
    return measure::check_out(request_.head,
                              {base_->commit, request_.harness_from, request_.base_variables, request_.tell});
  if (request_.harness_from)
    fail("--harness-from would change the files of the base's folder. Give --base a git ref.");
  return measure::open_base(base_is_head_ ? request_.head.location.folder : fs::path(*request_.base),
                            request_.head, request_.base_variables);
}

void Gate::choose_baseline() {
  const Device& device = session_->environment().device;
  if (request_.baseline) {
    baseline_ = load_result(*request_.baseline);
  } else if (const Result* stored = review_->baseline(device)) {
    baseline_ = *stored;
    thresholds_.merged_acceptances = review_->merged_acceptances(device_slug(device));
  } else if (!paired_) {
    baseline_ = baseline::load_baseline(request_.head.location, device);
  }
  if (!baseline_) return;
  judge::require_same_device(baseline_->info, {.environment = session_->environment()});
  follow_renames(baseline_->cases, request_.head.suite, session_->cases());
  if (paired_) return;
  thresholds_.learned_thresholds = history::learned_thresholds(
      request_.database, device, &baseline_->info.environment.device, request_.head.suite.renamed);
}

bool Gate::machine_differs(const Environment& environment) const {
  const Environment& stored = baseline_->info.environment;
  const bool other_timer = stored.timer != environment.timer && stored.timer != Timer::unknown &&
                           environment.timer != Timer::unknown;
  return other_timer || !judge::environment_changes(stored, environment).empty();
}

/// Only the base's code on this machine can tell what the machine did. False where it cannot be run.
bool Gate::pair_with_base() {
  request_.tell("the environment is not the baseline's, so the base is measured here too");
  std::string obstacle = "it has no suite";
  // The session goes first: it defers interrupts, which a long build must not, and a card may allow one
  // process alone.
  session_.reset();
  try {
    if (std::optional<measure::Checkout> base = open_base()) {
      session_ = std::make_unique<measure::Session>(request_.head, std::move(base), request_.options);
      paired_ = true;
      return true;
    }
  } catch (const Error& error) {
    obstacle = error.what();
  }
  notes_.push_back("The base cannot be run here, so nothing is put down to the environment: " + obstacle);
  session_ = std::make_unique<measure::Session>(request_.head, std::nullopt, request_.options);
  return false;
}

measure::Measured Gate::measure() {
  const std::vector<Case> cases = session_->cases();
  measure::Work work = measure::choose_work(cases, request_.selection, baseline_ ? &*baseline_ : nullptr);
  if (work.selection.shard) {
    std::set<std::string>& ids = thresholds_.cases_of_all_shards.emplace();
    for (Case& c : suite::select(cases, work.selection)) ids.insert(std::move(c.id));
  }
  work.base_cases = session_->base_cases();
  follow_renames(work.base_cases, request_.head.suite, cases);
  if (!paired_) {
    work.baseline = &*baseline_;
    work.policy = thresholds_;
  }
  measure::Measured measured = session_->measure(work);
  if (request_.pull_request) measured.head.info.source.pull_request = *request_.pull_request;
  return measured;
}

/// The base's operators as they are now, on the cases that the head ran. Nothing where it cannot be run.
std::optional<Result> Gate::run_base_briefly(const Result& head) {
  request_.tell(
      "an operator differs from the baseline's, so the base is run to see whether this change did that");
  const DeviceKind device = session_->environment().device.kind;
  std::string obstacle = "it has no suite";
  session_.reset();
  try {
    if (std::optional<measure::Checkout> base = open_base()) {
      session_ = std::make_unique<measure::Session>(
          std::move(*base), std::nullopt,
          measure::Options{.target = {device, request_.options.target.index}, .samples = 1});
      measure::Work work{session_->cases()};
      std::erase_if(work.cases, [&, ran = index_by_id(head)](const Case& c) {
        return !ran.contains(c.id) && !ran.contains(suite::current_id(request_.head.suite.renamed, c.id));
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
  policy.command = request_.command(base_ && !request_.base ? std::optional(base_->commit) : std::nullopt);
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

}  // namespace opgate::gate
