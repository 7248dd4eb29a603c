#include "worker/stage.h"

#include "support/limits.h"
#include "support/text.h"
#include "worker/poison.h"
#include "worker/refusal.h"

namespace opgate::worker {
namespace {

/// Wide enough for an overrun by a whole row or tile of the usual sizes.
constexpr std::int64_t guard_bytes = 64 << 10;

constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) {
  return (value + step - 1) / step * step;
}

std::optional<View> gaps_of(const View& view, std::int64_t bytes) {
  if (view.elements == 0) return std::nullopt;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;  // stride and length
  for (int axis = 0; axis < view.ndim; ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] > 0)
      axes.emplace_back(view.strides[axis], view.shape[axis]);
  }
  std::sort(axes.begin(), axes.end());
  View gaps{view.data, view.dtype, static_cast<int>(axes.size()), false, bytes / size_of(view.dtype)};
  std::int64_t extent = 1;
  std::int64_t filled = 1;
  int axis = gaps.ndim;
  for (const auto& [stride, length] : axes) {
    if (stride < extent) return std::nullopt;  // the axes interleave
    extent += stride * (length - 1);
    filled *= length;
    gaps.strides[--axis] = stride;
    gaps.shape[axis] = length;
  }
  return filled < extent ? std::optional(gaps) : std::nullopt;
}

}  // namespace

Layout lay_out(const Plan& plan, const protocol::Staging& staging, std::int64_t flush_bytes) {
  constexpr std::int64_t page = 4096;
  std::vector<std::string> inputs;
  for (const PlannedTensor& tensor : plan.tensors) {
    if (tensor.has(OPGATE_INPUT)) inputs.push_back(tensor.name);
  }
  for (const std::string& name : staging.overwrites) {
    if (std::find(inputs.begin(), inputs.end(), name) == inputs.end()) {
      invalid("the implementation says that it overwrites '{}', which is no input.{}", name,
              suggestion(name, inputs));
    }
  }
  if (staging.workspace_bytes < 0 || staging.workspace_bytes > limits::tensor_bytes) {
    invalid("the implementation asks for a workspace over the limit of {} GiB.", limits::tensor_bytes >> 30);
  }
  Layout layout;
  std::int64_t next = round_up(flush_bytes, page);
  for (const PlannedTensor& tensor : plan.tensors) {
    Layout::Slot& slot = layout.slots.emplace_back();
    slot.start = next;
    slot.data = next + guard_bytes + tensor.spec.offset * size_of(tensor.view.dtype);
    next = slot.end = round_up(slot.data + tensor.bytes + guard_bytes, page);
    const bool named = std::count(staging.overwrites.begin(), staging.overwrites.end(), tensor.name) > 0;
    if (tensor.has(OPGATE_INPUT) && (named || tensor.has(OPGATE_OUTPUT | OPGATE_OVERWRITTEN))) {
      slot.spare = next;
      next = round_up(next + tensor.bytes + 32, page);
    }
  }
  layout.workspace = next;
  layout.bytes = round_up(next + staging.workspace_bytes + guard_bytes, page);
  return layout;
}

unsigned char StagedTensor::poison_byte(protocol::Poison poison) const {
  // Gaps that cannot be swept are part of the digest, so their poison must not change from call to call.
  const bool has_hidden_gaps = !gaps && data.bytes > view.elements * size_of(view.dtype);
  return output_poison_byte(has_hidden_gaps ? protocol::Poison::nan : poison, view.dtype);
}

void add_overrun(std::vector<Fault>& faults, std::uint64_t bytes, std::string_view where) {
  if (bytes > 0)
    faults.push_back({FindingKind::out_of_bounds, fmt::format("{} bytes were written {}.", bytes, where)});
}

Fault input_changed(const StagedTensor& input) {
  return {FindingKind::input_changed,
          fmt::format("The input '{}' was changed. If that is meant, declare that it is overwritten.",
                      input.planned->name)};
}

CallArguments::CallArguments(const OperatorInfo& op, const Problem& problem, DeviceKind device)
    : problem_(op, problem) {
  call_.size = sizeof call_;
  call_.problem = problem_.get();
  call_.device = static_cast<std::int32_t>(device);
  call_.config = call_.hint = "";
}

void CallArguments::add(const PlannedTensor& planned, void* data) {
  const View& view = planned.view;
  opgate_tensor& tensor = tensors_.emplace_back();
  tensor = {sizeof tensor, data, planned.name.c_str(), dtype_name(view.dtype), call_.device, view.ndim};
  std::copy_n(view.shape, view.ndim, tensor.shape);
  std::copy_n(view.strides, view.ndim, tensor.strides);
  tensor.flags = planned.spec.flags;
  pointers_.push_back(&tensor);
  call_.tensors = pointers_.data();
  call_.tensor_count = pointers_.size();
}

Stage::Stage(Registry& registry, Backend& backend, Memory arena, const protocol::Staging& staging)
    : backend_(backend),
      arena_(std::move(arena)),
      problem_(staging.problem),
      op_(registry.find_operator(problem_.op)),
      plan_(make_plan(registry, problem_)) {
  const Layout layout = lay_out(plan_, staging, backend.flush_bytes());
  if (layout.bytes > arena_.bytes) invalid("the operator describes one problem in two ways.");
  char* base = arena_.data.get();
  const auto between = [&](std::int64_t from, std::int64_t to) { return Span{base + from, to - from}; };
  for (std::size_t i = 0; i < plan_.tensors.size(); ++i) {
    const Layout::Slot& slot = layout.slots[i];
    const std::int64_t data_end = slot.data + plan_.tensors[i].bytes;
    tensors_.push_back({&plan_.tensors[i], plan_.tensors[i].view, between(slot.data, data_end),
                        between(slot.data / 16 * 16, round_up(data_end, 16)), between(slot.start, slot.data),
                        between(data_end, slot.end), slot.spare ? base + *slot.spare : nullptr});
    StagedTensor& tensor = tensors_.back();
    tensor.view.data = base + slot.data;
    tensor.gaps = gaps_of(tensor.view, tensor.data.bytes);
  }
  workspace_ = {base + layout.workspace, staging.workspace_bytes};
  workspace_guard_ = between(layout.workspace + staging.workspace_bytes, layout.bytes);
}

std::unique_ptr<CallArguments> Stage::arguments(const Problem& problem) const {
  auto arguments = std::make_unique<CallArguments>(op_.info, problem, backend_.kind());
  for (const StagedTensor& tensor : tensors_) arguments->add(*tensor.planned, tensor.view.data);
  opgate_call& call = arguments->get();
  call.stream = backend_.stream();
  call.workspace = workspace_.data;
  call.workspace_bytes = static_cast<std::size_t>(workspace_.bytes);
  return arguments;
}

CacheState Stage::cache_state() const {
  if (problem_.timing == Timing::cold) return {{flush()}, true};
  CacheState warm;
  for (const StagedTensor& tensor : tensors_) {
    if (problem_.timing == Timing::warm) warm.to_read.push_back(tensor.whole);
  }
  return warm;
}

void Stage::reset(protocol::Poison poison) const {
  const Loops& loops = backend_.loops();
  if (workspace_.bytes > 0) loops.set(workspace_, poison_byte(poison));
  for (const StagedTensor& tensor : tensors_) {
    if (tensor.spare != nullptr) {
      loops.copy(tensor.whole, tensor.spare);
      if (tensor.gaps) loops.sweep_gaps(*tensor.gaps, 0, tensor.poison_byte(poison), nullptr);
    } else if (tensor.is_written()) {
      loops.set(tensor.data, tensor.poison_byte(poison));
    }
  }
}

bool Stage::has_empty_tensor() const {
  return std::ranges::any_of(tensors_, [](const StagedTensor& tensor) { return tensor.view.elements == 0; });
}

std::int64_t Stage::written_bytes() const {
  std::int64_t bytes = workspace_.bytes;
  for (const StagedTensor& tensor : tensors_) bytes += tensor.is_written() ? tensor.whole.bytes : 0;
  return bytes;
}

Memory Stage::copy_of(const StagedTensor& tensor) const {
  Memory copy = backend_.allocate(tensor.whole.bytes, false);
  backend_.loops().copy({copy.data.get(), copy.bytes}, tensor.whole.data);
  return copy;
}

void Stage::digest_outputs(std::uint64_t* sum) const {
  for (const StagedTensor& tensor : tensors_) {
    if (tensor.planned->has(OPGATE_OUTPUT)) backend_.loops().digest(tensor.whole, sum);
  }
}

}  // namespace opgate::worker
