#include "sum/reduction.h"

namespace opgate::kernels::sum {

Reduction::Reduction(const Call& call) : x(call.tensor("x")), length(x.shape[0]) {
  if (x.ndim == 1) return;
  const std::int64_t axis = call.problem().integer("axis");
  outputs = x.shape[1 - axis];
  length = x.shape[axis];
  output_stride = x.strides[1 - axis];
  term_stride = x.strides[axis];
}

TensorSpec& plan_reduction(const Problem& problem, Plan& plan, const std::vector<std::int64_t>& shape,
                           int axis) {
  const Dtype dtype = problem.dtype();
  TensorSpec& x = plan.input("x", dtype, shape);
  if (problem.inputs() == signs_probe) {
    x.sparse_signs(axis, exact_sign_count(dtype));
  } else {
    fill_to_fit(x, problem, shape[axis], 1);
  }
  Summation(dtype, shape[axis]).limit(plan.output("out", dtype, {shape.size() == 1 ? 1 : shape[1 - axis]}));
  if (problem.inputs() == nan_probe) x.nan_in_lines(axis);
  plan.exact_probe(signs_probe);
  plan.probe(nan_probe);
  return x;
}

void reference(const Call& call, const std::vector<Expected>& outputs) {
  const Reduction reduction(call);
  const Summation summation(reduction.x.dtype, reduction.length);
  // Summed in runs, so that the reference's own error stays small beside that of an f64 implementation.
  constexpr std::int64_t run_length = 1024;
  for (std::int64_t i = 0; i < reduction.outputs; ++i) {
    Terms all;
    for (std::int64_t first = 0; first < reduction.length; first += run_length) {
      const std::int64_t end = std::min(first + run_length, reduction.length);
      Terms run;
      for (std::int64_t j = first; j < end; ++j) run.add(reduction.term(i, j));
      all.add(run);
    }
    summation.expect(outputs[0], i, all);
  }
}

}  // namespace opgate::kernels::sum
