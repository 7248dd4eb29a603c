#include "worker/referee.h"

#include "support/text.h"
#include "worker/default_limits.h"
#include "worker/inputs.h"
#include "worker/npy.h"
#include "worker/poison.h"
#include "worker/refusal.h"

namespace opgate::worker {
namespace {

unsigned char guard_of(const StagedTensor& tensor, protocol::Poison poison) {
  return tensor.planned->has(OPGATE_OUTPUT) ? output_guard_byte(poison) : poison_byte(poison);
}

bool must_stay(const StagedTensor& tensor) {
  return !tensor.is_written();
}

}  // namespace

void Referee::stage(const Memory& arena, const protocol::Staging& staging) {
  plan_.reset();
  unsampled_rows_.release();
  fixed_inputs_.clear();
  stage_ = std::make_unique<Stage>(registry_, backend_, arena, staging);
}

void Referee::release() {
  plan_.reset();
  stage_.reset();
  reference_.release();
  second_reference_.release();
  unsampled_rows_.release();
}

void Referee::set_guards() const {
  const Loops& loops = backend_.loops();
  for (const StagedTensor& tensor : stage_->tensors()) {
    loops.set(tensor.guard_before, guard_of(tensor, trial_.poison));
    loops.set(tensor.guard_after, guard_of(tensor, trial_.poison));
    if (!tensor.view.dense && tensor.planned->has(OPGATE_INPUT))
      loops.set(tensor.data, poison_byte(trial_.poison));  // the gaps between its rows
  }
  loops.set(stage_->workspace_guard(), output_guard_byte(trial_.poison));
}

void Referee::fill_inputs() {
  set_guards();
  make_inputs(registry_, backend_, *stage_, *plan_, problem_, trial_.seed, fixed_inputs_);
  const std::vector<StagedTensor>& tensors = stage_->tensors();
  words_.clear(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].spare != nullptr) {
      // A side leaves zeros in the gaps after each call, and the spare copy is compared with that.
      if (const std::optional<View>& gaps = tensors[i].gaps)
        backend_.loops().sweep_gaps(*gaps, 0, 0, nullptr);
      backend_.loops().copy({tensors[i].spare, tensors[i].whole.bytes}, tensors[i].whole.data);
    }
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
  compared_.reset();
  has_compared_ = false;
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
  reference_.compute(*stage_, *plan_, problem_, trial.seed, sample_rows(*plan_, trial.seed));
  unsampled_rows_.forget();
  if (trial.seed == 0) {
    // A reference that works in place would hand the sides other inputs than it was given.
    protocol::Inspection afterwards;
    check_integrity(afterwards);
    if (!afterwards.faults.empty())
      invalid("the operator's reference is at fault: {}", afterwards.faults[0].message);
  }
}

void Referee::check_integrity(protocol::Inspection& inspection) {
  enum Word { before, after, digest, words_a_tensor };
  const std::vector<StagedTensor>& tensors = stage_->tensors();
  const std::size_t last = tensors.size() * words_a_tensor;
  const Loops& loops = backend_.loops();
  words_.clear(last + 2);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::uint64_t* words = words_.at(i * words_a_tensor);
    loops.count_other(tensors[i].guard_before, guard_of(tensors[i], trial_.poison), words + before);
    loops.count_other(tensors[i].guard_after, guard_of(tensors[i], trial_.poison), words + after);
    if (must_stay(tensors[i])) loops.digest(tensors[i].whole, words + digest);
  }
  loops.count_other(stage_->workspace_guard(), output_guard_byte(trial_.poison), words_.at(last));
  stage_->digest_outputs(words_.at(last + 1));
  const std::vector<std::uint64_t> found = words_.read();

  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::uint64_t* words = &found[i * words_a_tensor];
    const std::string& name = tensors[i].planned->name;
    add_overrun(inspection.faults, words[before], fmt::format("before the start of '{}'", name));
    add_overrun(inspection.faults, words[after], fmt::format("past the end of '{}'", name));
    if (words[digest] != input_digests_[i] && words[before] + words[after] == 0)
      inspection.faults.push_back(input_changed(tensors[i]));
  }
  add_overrun(inspection.faults, found[last], "past the end of the workspace");
  inspection.digest = found[last + 1];
}

OwnComparison Referee::own_comparison() {
  return {registry_, backend_, *stage_, problem_, static_cast<std::uint64_t>(trial_.seed)};
}

std::map<std::string, Leniency> Referee::leniencies() {
  if (!plan_) fail("nothing is prepared");
  std::map<std::string, Leniency> all;
  for (std::size_t i = 0; i < plan_->tensors.size(); ++i) {
    const PlannedTensor& planned = plan_->tensors[i];
    if (!planned.has(OPGATE_OWN_COMPARISON) || planned.view.elements == 0) continue;
    const double limit = planned.spec.scaled_limit > 0 ? planned.spec.scaled_limit : 1;
    if (const auto leniency = own_comparison().leniency(i, limit)) all.emplace(planned.name, *leniency);
  }
  return all;
}

/// The reference needs the inputs as they were, and the comparison the outputs as they are.
void Referee::compute_second_reference(const RowsByTensor& rows) {
  std::vector<std::pair<Span, Memory>> written;
  for (const StagedTensor& tensor : stage_->tensors()) {
    if (tensor.spare == nullptr) continue;
    written.emplace_back(tensor.whole, stage_->copy_of(tensor));
    backend_.loops().copy(tensor.whole, tensor.spare);
  }
  second_reference_.compute(*stage_, *plan_, problem_, trial_.seed, rows);
  for (const auto& [span, copy] : written) backend_.loops().copy(span, copy.data.get());
  backend_.synchronise();
}

void Referee::compare_outputs(protocol::Poison poison, protocol::Inspection& inspection) {
  const bool inputs_are_whole = inspection.faults.empty();
  if (!std::exchange(has_compared_, true))
    reference_.take_outputs(*stage_, poison, !trial_.probe.name.empty());
  std::vector<Tally> tallies = output_check_.compare(*stage_, reference_, trial_.probe.exact, poison);
  if (const auto rows =
          inputs_are_whole ? unsampled_rows_.suspects(*stage_, inspection.digest) : std::nullopt) {
    compute_second_reference(*rows);
    const std::vector<Tally> second =
        output_check_.compare(*stage_, second_reference_, trial_.probe.exact, poison);
    for (std::size_t i = 0; i < tallies.size(); ++i) add_worst_rows(tallies[i], second[i]);
  }
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    const PlannedTensor& planned = plan_->tensors[i];
    if (!planned.has(OPGATE_OUTPUT)) continue;
    report_output(planned, trial_.probe, tallies[i], inspection);
    OutputError& error = inspection.outputs.back().error;
    error.input_scale = input_scale_;
    error.sequential_error = sequential_error(*plan_, planned);
    if (error.no_reference && !error.exact && planned.spec.rel_l2_limit == 0)
      error.defaults.rel_l2 = std::max(error.defaults.rel_l2.value_or(0), 2 * error.sequential_error);
    if (planned.has(OPGATE_OWN_COMPARISON)) error.scaled = own_comparison().score(i);
  }
}

protocol::Inspection Referee::inspect(const protocol::Inspect& request) {
  if (!plan_) fail("nothing is prepared");
  protocol::Inspection inspection;
  check_integrity(inspection);
  const bool needs_mending = !inspection.faults.empty();
  if (request.outputs && !needs_mending && compared_ && compared_->first == request.outputs &&
      compared_->second.digest == inspection.digest)
    return compared_->second;
  if (request.outputs) compare_outputs(*request.outputs, inspection);
  if (request.outputs && !needs_mending) compared_ = {*request.outputs, inspection};
  if (needs_mending) fill_inputs();
  backend_.synchronise();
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
