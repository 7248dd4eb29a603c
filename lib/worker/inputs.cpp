#include "worker/inputs.h"

#include "worker/host_copy.h"
#include "worker/npy.h"
#include "worker/refusal.h"

namespace opgate::worker {
namespace {

Recipe recipe_for_case(const PlannedTensor& tensor, std::string_view inputs, std::uint64_t key) {
  const Dtype dtype = tensor.view.dtype;
  const double size = tensor.spec.a != 0 ? tensor.spec.a : 10;
  if (dtype == Dtype::bytes || dtype == Dtype::f4e2m1) return {Distribution::bits, key};
  if (dtype == Dtype::f8e8m0) return {Distribution::integers, key, 123, 9};  // the codes of 1/16 to 16
  if (dtype == Dtype::boolean) return {Distribution::integers, key, 0, 2};
  if (dtype >= Dtype::u64) return {Distribution::integers, key, 0, std::floor(size) + 1};
  if (!is_floating(dtype)) return {Distribution::integers, key, -std::floor(size), 2 * std::floor(size) + 1};
  if (inputs == "normal") return {Distribution::normal, key, 0, size / 2};
  if (inputs == "shifted")
    return {Distribution::uniform, key, tensor.spec.b != 0 ? tensor.spec.b : 100, size};
  return {inputs == "wide" ? Distribution::wide : Distribution::uniform, key, 0, size};
}

/// A negative axis counts from the last.
int checked_axis(const PlannedTensor& tensor, int given) {
  const int axis = given < 0 ? given + tensor.view.ndim : given;
  if (axis < 0 || axis >= tensor.view.ndim) invalid("the tensor '{}' has no axis {}.", tensor.name, given);
  return axis;
}

Recipe recipe_for_signs(const PlannedTensor& tensor, std::uint64_t key) {
  Recipe recipe{Distribution::signs, key, 0, tensor.spec.a};
  const View& view = tensor.view;
  if (view.ndim == 0) return recipe;
  const int axis = checked_axis(tensor, tensor.spec.axis);
  recipe.axis_length = view.shape[axis];
  for (int later = axis + 1; later < view.ndim; ++later) recipe.axis_step *= view.shape[later];
  return recipe;
}

/// An axis of stride 0 holds one value, and drawing it many times would be a race.
View without_broadcast(View view) {
  for (int axis = 0; axis < view.ndim; ++axis) {
    if (view.strides[axis] == 0 && view.elements > 0) view.elements /= std::exchange(view.shape[axis], 1);
  }
  return view;
}

bool is_made_on_host(const PlannedTensor& tensor) {
  return tensor.has(OPGATE_INPUT) &&
         (tensor.spec.fill == OPGATE_FILL_CUSTOM || tensor.spec.fill == OPGATE_FILL_FILE);
}

Pattern pattern_of(const PlannedTensor& tensor) {
  const opgate_tensor_spec& spec = tensor.spec;
  if (spec.pattern == OPGATE_PATTERN_NONE) return {};
  if (spec.pattern < 0 || spec.pattern > OPGATE_PATTERN_SCATTERED)
    invalid("the tensor '{}' has the unknown pattern {}.", tensor.name, spec.pattern);
  if (!is_floating(tensor.view.dtype)) {
    invalid("the tensor '{}' is {}, and only floats can be masked or hold NaN.", tensor.name,
            dtype_name(tensor.view.dtype));
  }
  if (is_made_on_host(tensor)) {
    invalid("the tensor '{}' comes from a file or a function, so put its mask or its NaN in there.",
            tensor.name);
  }
  Pattern pattern{spec.pattern, spec.pattern_value};
  if (spec.pattern == OPGATE_PATTERN_SCATTERED) return pattern;
  const View view = without_broadcast(tensor.view);
  const int axis = checked_axis(tensor, spec.pattern_axis);
  pattern.axis_length = view.shape[axis];
  for (int later = axis + 1; later < view.ndim; ++later) pattern.axis_step *= view.shape[later];
  return pattern;
}

Recipe recipe_for_fill(const PlannedTensor& tensor, std::string_view inputs, std::uint64_t key) {
  const double a = tensor.spec.a;
  const double b = tensor.spec.b;
  switch (tensor.spec.fill) {
    case OPGATE_FILL_CASE:
      return recipe_for_case(tensor, inputs, key);
    case OPGATE_FILL_UNIFORM:
      return {Distribution::uniform, key, (a + b) / 2, (b - a) / 2};
    case OPGATE_FILL_NORMAL:
      return {Distribution::normal, key, a, b};
    case OPGATE_FILL_INTEGERS:
      return {Distribution::integers, key, a, b - a};
    case OPGATE_FILL_SIGNS:
      return recipe_for_signs(tensor, key);
    case OPGATE_FILL_CONSTANT:
      return {Distribution::constant, key, a};
    case OPGATE_FILL_CUSTOM:
    case OPGATE_FILL_FILE:
      return {Distribution::constant, key, 0};
    default:
      invalid("the tensor '{}' has the unknown fill {}.", tensor.name, tensor.spec.fill);
  }
}

void require_unchanged(const PlannedTensor& tensor, const View& on_host, FixedInputs& fixed) {
  const auto size = static_cast<std::size_t>(size_of(on_host.dtype));
  std::uint64_t digest = 0;
  for (std::int64_t i = 0; i < on_host.elements; ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits,
                static_cast<const char*>(on_host.data) + static_cast<std::size_t>(on_host.offset(i)) * size,
                size);
    digest += digest_word(bits, static_cast<std::uint64_t>(i));
  }
  if (fixed.try_emplace(tensor.name, digest).first->second != digest)
    invalid("the input '{}' is fixed, and what makes it gave other values for another seed or probe.",
            tensor.name);
}

}  // namespace

Recipe recipe_for(const PlannedTensor& tensor, std::string_view inputs, std::int64_t seed,
                  std::size_t index) {
  const std::uint64_t key = random_bits(random_bits(0, static_cast<std::uint64_t>(seed)), index);
  Recipe recipe = recipe_for_fill(tensor, inputs, key);
  recipe.pattern = pattern_of(tensor);
  return recipe;
}

void make_inputs(Registry& registry, Backend& backend, const Stage& stage, const Plan& plan,
                 const Problem& problem, std::int64_t seed, FixedInputs& fixed) {
  std::vector<PlannedTensor> tensors = plan.tensors;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (stage.plan().tensors[i].has(OPGATE_CONSTANT))
      tensors[i] = stage.plan().tensors[i];  // whatever a probe says
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].has(OPGATE_INPUT)) continue;
    backend.loops().fill(without_broadcast(stage.tensors()[i].view),
                         tensors[i].has(OPGATE_CONSTANT)
                             ? recipe_for(tensors[i], stage.problem().inputs, 0, i)
                             : recipe_for(tensors[i], problem.inputs, seed, i));
  }
  if (std::none_of(tensors.begin(), tensors.end(), is_made_on_host)) return;

  const opgate_operator& op = stage.op().callbacks;
  const auto needs_host = [](const PlannedTensor& tensor) {
    return is_made_on_host(tensor) && (tensor.spec.fill == OPGATE_FILL_FILE || tensor.has(OPGATE_CONSTANT));
  };
  if (is_gpu(backend.kind()) && op.make_inputs_cuda != nullptr && std::ranges::none_of(tensors, needs_host)) {
    const std::unique_ptr<CallArguments> arguments = stage.arguments(problem);
    arguments->get().seed = static_cast<std::uint64_t>(seed);
    backend.synchronise();
    registry.require(op.make_inputs_cuda(op.self, registry.host(), &arguments->get()), "making the inputs");
    return backend.synchronise();
  }

  HostCopy host(backend, stage, problem, static_cast<std::uint64_t>(seed));
  bool custom = false;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!is_made_on_host(tensors[i])) continue;
    custom = custom || tensors[i].spec.fill == OPGATE_FILL_CUSTOM;
    if (tensors[i].spec.fill == OPGATE_FILL_FILE) load_npy(tensors[i].path, host.view(i));
  }
  if (custom) {
    if (op.make_inputs == nullptr) invalid("the operator has a custom input, and nothing that makes it.");
    registry.require(op.make_inputs(op.self, registry.host(), host.call()), "making the inputs");
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].has(OPGATE_CONSTANT) && is_made_on_host(tensors[i]))
      require_unchanged(tensors[i], host.view(i), fixed);
    if (tensors[i].has(OPGATE_INPUT)) host.write_back(i);
  }
}

}  // namespace opgate::worker
