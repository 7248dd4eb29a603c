#include "worker/referee.h"

#include "support/text.h"
#include "worker/default_limits.h"
#include "worker/host_copy.h"
#include "worker/inputs.h"
#include "worker/npy.h"
#include "worker/refusal.h"

namespace opgate::worker {
namespace {

/// A read past an input meets NaN. Outputs differ, so that carrying that NaN past an output shows too.
constexpr unsigned char input_guard = 0xFF;
constexpr unsigned char output_guard = 0xA5;

unsigned char guard_of(const StagedTensor& tensor) {
  return tensor.planned->has(OPGATE_OUTPUT) ? output_guard : input_guard;
}

bool must_stay(const StagedTensor& tensor) {
  return tensor.planned->has(OPGATE_INPUT) && tensor.spare == nullptr;
}

protocol::OutputSums sums_of(OutputError error, const Tally& tally) {
  const double norm = std::sqrt(tally.sums[Tally::reference_2]);
  error.max_abs = tally.maxima[Tally::largest_error];
  error.reference_norm = norm;
  error.reference_print = norm > 0 ? tally.sums[Tally::projection] / norm : 0;
  if (error.defaults.scaled) {
    error.scaled = tally.maxima[Tally::largest_scaled];
    error.bound_norm = std::sqrt(tally.sums[Tally::bound_2]);
  }
  return {std::move(error), tally.sums[Tally::error_2], tally.sums[Tally::error_4],
          tally.sums[Tally::reference_2], tally.sums[Tally::reference_4]};
}

}  // namespace

void Referee::stage(const Memory& arena, const protocol::Staging& staging) {
  plan_.reset();
  stage_ = std::make_unique<Stage>(registry_, backend_, arena, staging);
  for (const StagedTensor& tensor : stage_->tensors()) {
    if (!tensor.view.dense) backend_.loops().set(tensor.data, input_guard);  // the gaps between its rows
  }
}

void Referee::release() {
  plan_.reset();
  stage_.reset();
  reference_.release();
}

void Referee::set_guards() const {
  for (const StagedTensor& tensor : stage_->tensors()) {
    backend_.loops().set(tensor.guard_before, guard_of(tensor));
    backend_.loops().set(tensor.guard_after, guard_of(tensor));
  }
  backend_.loops().set(stage_->workspace_guard(), output_guard);
}

void Referee::fill_inputs() {
  set_guards();
  make_inputs(registry_, backend_, *stage_, *plan_, problem_, trial_.seed);
  const std::vector<StagedTensor>& tensors = stage_->tensors();
  words_.clear(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].spare != nullptr)
      backend_.loops().copy({tensors[i].spare, tensors[i].whole.bytes}, tensors[i].whole.data);
    if (must_stay(tensors[i])) backend_.loops().digest(tensors[i].whole, words_.at(i));
  }
  input_digests_ = words_.read();
}

/// The root mean square of the first elements, taken before any call can change them.
std::optional<double> Referee::measure_inputs() {
  constexpr std::int64_t most_elements = 1 << 16;
  tallies_.clear(1);
  std::int64_t scanned = 0;
  for (const StagedTensor& tensor : stage_->tensors()) {
    if (!tensor.planned->has(OPGATE_INPUT) || !is_floating(tensor.view.dtype)) continue;
    const std::int64_t count = std::min(tensor.view.elements, most_elements);
    backend_.loops().scan(tensor.view, count, tallies_.at(0));
    scanned += count;
  }
  if (scanned == 0) return std::nullopt;
  return std::sqrt(tallies_.read().front().sums[Tally::reference_2] / static_cast<double>(scanned));
}

void Referee::prepare(const protocol::Trial& trial) {
  if (!stage_) fail("nothing is staged");
  trial_ = trial;
  problem_ = stage_->problem();
  if (trial.probe.name.empty()) {
    plan_ = stage_->plan();
  } else {
    problem_.inputs = trial.probe.name;
    plan_ = make_plan(registry_, problem_);
    if (plan_->signature() != stage_->plan().signature()) {
      invalid("the probe '{}' has other tensors than its case; only their fills may differ.",
              trial.probe.name);
    }
  }
  fill_inputs();
  input_scale_ = trial.seed == 0 ? measure_inputs() : std::nullopt;
  reference_.compute(*stage_, *plan_, problem_, trial.seed);
  if (trial.seed == 0) {
    // A reference that works in place would hand the sides other inputs than it was given.
    protocol::Inspection afterwards;
    check_integrity(afterwards);
    if (!afterwards.faults.empty())
      invalid("the operator's reference is at fault: {}", afterwards.faults[0].message);
  }
}

std::string Referee::on_inputs() const {
  return trial_.probe.name.empty() ? "" : fmt::format(" on the probe '{}'", trial_.probe.name);
}

void Referee::check_integrity(protocol::Inspection& inspection) {
  enum Word { before, after, digest, words_a_tensor };
  const std::vector<StagedTensor>& tensors = stage_->tensors();
  const std::size_t last = tensors.size() * words_a_tensor;
  const Loops& loops = backend_.loops();
  words_.clear(last + 2);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::uint64_t* words = words_.at(i * words_a_tensor);
    loops.count_other(tensors[i].guard_before, guard_of(tensors[i]), words + before);
    loops.count_other(tensors[i].guard_after, guard_of(tensors[i]), words + after);
    if (must_stay(tensors[i])) loops.digest(tensors[i].whole, words + digest);
  }
  loops.count_other(stage_->workspace_guard(), output_guard, words_.at(last));
  stage_->digest_outputs(words_.at(last + 1));
  const std::vector<std::uint64_t> found = words_.read();

  const auto overrun = [&](std::uint64_t bytes, const std::string& where) {
    if (bytes == 0) return;
    inspection.faults.push_back(
        {FindingKind::out_of_bounds, fmt::format("{} bytes were written {}.", bytes, where)});
  };
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::uint64_t* words = &found[i * words_a_tensor];
    const std::string& name = tensors[i].planned->name;
    overrun(words[before], fmt::format("before the start of '{}'", name));
    overrun(words[after], fmt::format("past the end of '{}'", name));
    if (words[digest] != input_digests_[i] && words[before] + words[after] == 0) {
      inspection.faults.push_back(
          {FindingKind::input_changed,
           fmt::format("The input '{}' was changed. If that is meant, declare that it is overwritten.",
                       name)});
    }
  }
  overrun(found[last], "past the end of the workspace");
  inspection.digest = found[last + 1];
}

double Referee::own_score(std::size_t tensor) {
  // The comparison is to see the inputs as the call did.
  for (const StagedTensor& staged : stage_->tensors()) {
    if (staged.spare != nullptr && !staged.planned->has(OPGATE_OUTPUT))
      backend_.loops().copy(staged.whole, staged.spare);
  }
  HostCopy host(backend_, *stage_, problem_, static_cast<std::uint64_t>(trial_.seed));
  const opgate_operator& op = stage_->op().callbacks;
  double score = 0;
  registry_.require(op.compare(op.self, registry_.host(), host.call(), tensor, &score),
                    "the operator's comparison");
  return is_nan(score) ? HUGE_VAL : score;
}

void Referee::compare_outputs(protocol::Inspection& inspection) {
  const std::vector<StagedTensor>& tensors = stage_->tensors();
  const std::size_t count = tensors.size();
  tallies_.clear(2 * count);  // each tensor's comparison, and each one's scan
  for (std::size_t i = 0, output = 0; i < count; ++i) {
    const PlannedTensor& planned = plan_->tensors[i];
    if (planned.has(OPGATE_OUTPUT)) {
      const View& view = tensors[i].view;
      const opgate_expected& expected = reference_.expected(output++);
      const bool own = planned.has(OPGATE_OWN_COMPARISON);
      if (!own) backend_.loops().compare(view, expected, trial_.probe.exact, tallies_.at(i));
      if (!own && planned.sampled()) backend_.loops().scan(view, view.elements, tallies_.at(count + i));
    }
  }
  const std::vector<Tally> tallies = tallies_.read();

  for (std::size_t i = 0; i < count; ++i) {
    const PlannedTensor& planned = plan_->tensors[i];
    if (!planned.has(OPGATE_OUTPUT)) continue;
    const Tally& compared = tallies[i];
    if (compared.sums[Tally::overflows] > 0) {
      invalid("the reference of '{}' is too large for {}{}, so no kernel could be right. Narrow the inputs.",
              planned.name, dtype_name(planned.view.dtype), on_inputs());
    }
    if (trial_.probe.name.empty() && planned.compared() > 0 &&
        compared.sums[Tally::reference_nan] == static_cast<double>(planned.compared())) {
      invalid("the reference of '{}' is NaN throughout, so any kernel would pass. Mend it, or its inputs.",
              planned.name);
    }
    const bool nan_is_wrong = compared.sums[Tally::reference_nan] == 0;
    const Tally& whole = tallies[count + i];
    const Tally& bad = nan_is_wrong && whole.sums[Tally::not_finite] > 0 ? whole : compared;
    if (bad.sums[Tally::not_finite] > 0) {
      inspection.faults.push_back(
          {FindingKind::non_finite,
           fmt::format("{:.0f} of the {} elements of '{}' are NaN, infinite or unwritten{}; the last is "
                       "element {:.0f}.",
                       bad.sums[Tally::not_finite], planned.view.elements, planned.name, on_inputs(),
                       bad.maxima[Tally::last_not_finite])});
    }
    OutputError& error =
        inspection.outputs.emplace_back(sums_of(limits_of(planned, trial_.probe), compared)).error;
    error.elements = planned.compared();
    error.input_scale = input_scale_;
    if (planned.has(OPGATE_OWN_COMPARISON)) error.scaled = own_score(i);
  }
}

protocol::Inspection Referee::inspect() {
  if (!plan_) fail("nothing is prepared");
  protocol::Inspection inspection;
  check_integrity(inspection);
  const bool needs_mending = !inspection.faults.empty();
  compare_outputs(inspection);
  if (needs_mending) {
    fill_inputs();
    backend_.synchronise();
  }
  return inspection;
}

void Referee::dump(const fs::path& folder) {
  if (!plan_) fail("nothing is prepared");
  const auto file = [&](std::string_view role, std::size_t tensor) {
    return folder / fmt::format("{}-{}.npy", role, replace_all(plan_->tensors[tensor].name, "/", "_"));
  };
  const auto save_from_device = [&](const fs::path& path, const void* data, View view) {
    const Memory copy = open_cpu()->allocate(view.elements * 8, false);
    backend_.transfer(view.data = copy.data.get(), data, copy.bytes);
    save_npy(path, view);
  };
  const HostCopy after_call(backend_, *stage_, problem_, 0);
  for (std::size_t i = 0, output = 0; i < plan_->tensors.size(); ++i) {
    const PlannedTensor& planned = plan_->tensors[i];
    if (!planned.has(OPGATE_OUTPUT)) continue;
    save_npy(file("output", i), after_call.view(i));
    const opgate_expected& expected = reference_.expected(output++);
    if (planned.has(OPGATE_OWN_COMPARISON)) continue;
    std::vector<std::int64_t> shape(planned.view.shape, planned.view.shape + planned.view.ndim);
    if (planned.sampled()) {
      shape = {expected.row_count, expected.row_length};
      save_from_device(file("reference-rows", i), expected.rows, dense_view(nullptr, Dtype::i64, {shape[0]}));
    }
    const bool floats = expected.values != nullptr;
    save_from_device(file("reference", i), floats ? static_cast<void*>(expected.values) : expected.integers,
                     dense_view(nullptr, floats ? Dtype::f64 : Dtype::i64, shape));
  }
  fill_inputs();
  const HostCopy before_call(backend_, *stage_, problem_, 0);
  for (std::size_t i = 0; i < plan_->tensors.size(); ++i) {
    if (plan_->tensors[i].has(OPGATE_INPUT)) save_npy(file("input", i), before_call.view(i));
  }
}

}  // namespace opgate::worker
