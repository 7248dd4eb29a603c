// attention(q, k, v, out): out = softmax(q kᵀ / sqrt(head_size)) v. Each is [batch, heads, seq, head_size].
#include "attention/reference.h"
#include "common/registry.h"

namespace opgate::kernels::attention {
namespace {

/// At ±10 the weights are one-hot, and the rounding of one score decides an output.
constexpr double input_range = 2;

void plan_inputs(const Problem& problem, Plan& plan, const std::vector<std::int64_t>& axes) {
  constexpr int seq_axis = 2;
  constexpr int head_axis = 3;
  const Shape shape(problem);
  TensorSpec& q = plan.input("q", problem.dtype(), axes).range(input_range);
  TensorSpec& k = plan.input("k", problem.dtype(), axes).range(input_range);
  TensorSpec& v = plan.input("v", problem.dtype(), axes).range(input_range);
  const double level = std::sqrt(level_score * shape.scale);
  if (problem.inputs() == "shifted") {
    // A shift is for the values alone: in the others it would make the weights one-hot.
    q.uniform(-input_range, input_range);
    k.uniform(-input_range, input_range);
  } else if (problem.inputs() == level_probe) {
    q.constant(level);
    k.constant(level);
  } else if (problem.inputs() == low_probe) {
    q.constant(level);
    k.constant(-level).masked(seq_axis, -2 * level);
  } else if (problem.inputs() == high_probe) {
    q.constant(level);
    k.constant(2 * level).masked(seq_axis, level);
  } else if (problem.inputs() == nan_probe) {
    q.nan_in_lines(head_axis);
    // Behind a causal mask one honest kernel skips a NaN, and another multiplies it by zero. No mask hides
    // the first key.
    if (shape.causal) {
      v.nan_first_in_lines(seq_axis);
    } else {
      v.nan_in_lines(seq_axis);
    }
  }
  for (const char* probe : {level_probe, low_probe, high_probe, nan_probe}) plan.probe(probe);
}

/// The typical relative error of a fused kernel before its last rounding. It rounds its weights too.
double typical_error(const Problem& problem, const Shape& shape) {
  // Weights that are divided by their sum before they are rounded are near 1 / seq, and may be subnormal.
  const double underflow = 0.1 * rows::subnormal_step(problem.dtype()) * shape.seq;
  return arithmetic_error(problem) + 0.43 * unit_roundoff(problem.dtype()) + underflow;
}

/// A row costs the reference seq * head_size steps.
std::int64_t compared_rows(const Shape& shape) {
  return std::clamp<std::int64_t>((std::int64_t{1} << 28) / shape.start(1, 0), 256, 4096);
}

void describe(const Problem& problem, Plan& plan) {
  const Shape shape(problem);
  const std::vector<std::int64_t> axes = {problem.integer("batch"), problem.integer("heads"), shape.seq,
                                          shape.head_size};
  plan_inputs(problem, plan, axes);
  TensorSpec& out = plan.output("out", problem.dtype(), axes);
  rows::limit_error(out, problem.dtype(), typical_error(problem, shape));
  out.sample_rows(shape.head_size, compared_rows(shape));

  // Two products, of which a causal mask leaves half.
  const double scores = static_cast<double>(shape.heads) * shape.seq * shape.seq;
  plan.work((shape.causal ? 2 : 4) * scores * shape.head_size);
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "attention",
                        .parameters = {ParameterSpec::integer("batch"), ParameterSpec::integer("seq"),
                                       ParameterSpec::integer("heads"), ParameterSpec::integer("head_size"),
                                       ParameterSpec::boolean("causal", false)},
                        .dtypes = {Dtype::f64, Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .reference = reference});
});

}  // namespace
}  // namespace opgate::kernels::attention
