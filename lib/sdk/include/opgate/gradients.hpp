// Forward, backward and full cases from one operator and one pair of kernels.
//
// The names are those of the Python package, so an operator in either language serves kernels in both. The
// gradient of a tensor `x` is `grad_x`: an input where `x` is an output, and an output where `x` is an input.
#pragma once

#include "opgate/implementation.hpp"
#include "opgate/operator.hpp"

namespace opgate {
inline namespace v1 {

/// A backward case has the inputs and the gradients, but not the forward outputs. A full one has all.
enum class Pass { forward, backward, full };

inline Pass pass_of(const Problem& problem) {
  const std::string_view name = problem.text("pass");
  if (name == "forward") return Pass::forward;
  if (name == "backward") return Pass::backward;
  if (name == "full") return Pass::full;
  throw std::invalid_argument("there is no pass '" + std::string(name) + "'. Use forward, backward, full.");
}

/// The gradient of a tensor of the plan, for setting its limits or, for an output's, how it is filled.
inline TensorSpec& gradient(Plan& plan, const std::string& name) {
  const TensorSpec* tensor = nullptr;
  for (TensorSpec& each : plan.tensors()) {
    if (each.name() == "grad_" + name) return each;
    if (each.name() == name) tensor = &each;
  }
  if (tensor == nullptr) throw std::invalid_argument("there is no tensor '" + name + "' to differentiate");
  const opgate_tensor_spec& of = tensor->settings();
  const std::vector<std::int64_t> shape(of.shape, of.shape + of.ndim);
  const std::vector<std::int64_t> strides(of.strides, of.strides + of.ndim);
  if ((of.flags & OPGATE_OUTPUT) == 0)
    return plan.output("grad_" + name, dtype_named(of.dtype), shape).strides(strides);
  // Backward kernels commonly write their result over the gradient that they are given.
  return plan.input("grad_" + name, dtype_named(of.dtype), shape).strides(strides).overwritten();
}

struct Gradients {
  std::vector<std::string> inputs;  ///< to differentiate by
  Reference reference;              ///< fills one Expected for each of them, in that order
  Reference reference_cuda;         ///< used where the operator has one too
};

namespace bridge {

inline bool is_gradient(const TensorSpec& tensor) {
  return tensor.name().rfind("grad_", 0) == 0;
}

/// Turns the plan of a forward pass into that of `pass`.
inline void arrange_pass(Plan& plan, const std::vector<std::string>& differentiated, Pass pass) {
  std::deque<TensorSpec> forward = plan.tensors();
  forward.erase(std::remove_if(forward.begin(), forward.end(), is_gradient), forward.end());
  std::deque<TensorSpec> kept;
  std::vector<std::string> with_gradient;
  for (const TensorSpec& tensor : forward) {
    const bool is_input = (tensor.settings().flags & OPGATE_INPUT) != 0;
    const bool is_output = (tensor.settings().flags & OPGATE_OUTPUT) != 0;
    const bool is_named = std::count(differentiated.begin(), differentiated.end(), tensor.name()) > 0;
    if (is_output && (is_input || is_named))
      throw std::invalid_argument(
          "an operator with gradients names inputs there, and has no tensor in place");
    if (is_input || pass != Pass::backward) kept.push_back(tensor);
    if (is_output && is_floating(dtype_named(tensor.settings().dtype)))
      with_gradient.push_back(tensor.name());
  }
  with_gradient.insert(with_gradient.end(), differentiated.begin(), differentiated.end());
  if (pass != Pass::forward) {
    for (const std::string& name : with_gradient) kept.push_back(gradient(plan, name));
  }
  plan.tensors() = std::move(kept);
}

/// The last `gradient_count` outputs of a backward or full pass are the gradients.
inline Reference join_references(Reference forward, Reference backward, std::size_t gradient_count) {
  if (!forward || !backward) return {};
  return [forward = std::move(forward), backward = std::move(backward), gradient_count](
             const Call& call, const std::vector<Expected>& outputs) {
    const Pass pass = pass_of(call.problem());
    const auto split =
        outputs.end() - static_cast<std::ptrdiff_t>(pass == Pass::forward ? 0 : gradient_count);
    if (pass != Pass::backward) forward(call, {outputs.begin(), split});
    if (pass != Pass::forward) backward(call, {split, outputs.end()});
  };
}

}  // namespace bridge

/// Gives an operator the option `pass`: forward, backward or full.
inline Operator with_gradients(Operator op, const Gradients& gradients) {
  op.parameters.push_back(ParameterSpec::text("pass", "forward"));
  op.describe = [forward = op.describe, inputs = gradients.inputs](const Problem& problem, Plan& plan) {
    forward(problem, plan);
    bridge::arrange_pass(plan, inputs, pass_of(problem));
  };
  const std::size_t count = gradients.inputs.size();
  op.reference = bridge::join_references(op.reference, gradients.reference, count);
  op.reference_cuda = bridge::join_references(op.reference_cuda, gradients.reference_cuda, count);
  return op;
}

/// What `setup` returns for the call's pass. In a backward case, `forward` runs untimed before each call.
inline Prepared passes(const Call& call, std::function<void()> forward, std::function<void()> backward) {
  const Pass pass = pass_of(call.problem());
  if (pass == Pass::forward) return {std::move(forward), {}, {}};
  if (pass == Pass::backward) return {std::move(backward), std::move(forward), {}};
  auto both = [forward = std::move(forward), backward = std::move(backward)] {
    forward();
    backward();
  };
  return {std::move(both), {}, {}};
}

}  // namespace v1
}  // namespace opgate
