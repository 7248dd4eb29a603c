#include "running_sum.h"

namespace faults {
namespace {

void describe_running_sum(const opgate::Problem& problem, opgate::Plan& plan) {
  const opgate::Dtype dtype = problem.dtype();
  const std::vector<std::int64_t> shape = {problem.integer("rows"), problem.integer("cols")};
  const bool in_place = problem.boolean("in_place");
  opgate::TensorSpec& x = in_place ? plan.in_place("x", dtype, shape) : plan.input("x", dtype, shape);
  x.range(2);
  opgate::TensorSpec& out = in_place ? x : plan.output("out", dtype, shape);
  out.strides({shape[1] + problem.integer("padding"), 1});
  out.sample_rows(shape[1], problem.integer("compared_rows"));
}

void running_sum_reference(const opgate::Call& call, const std::vector<opgate::Expected>& outputs) {
  const opgate::Tensor x = call.tensor("x");
  const opgate::Expected& out = outputs.at(0);
  double total = 0;
  for (std::int64_t i = 0; i < out.count(); ++i) {
    const std::int64_t column = out.element(i) % x.shape[1];
    if (column == 0) total = 0;
    total += x.at(out.element(i) / x.shape[1] * x.strides[0] + column);
    if (out.values != nullptr) {
      out.values[i] = total;
    } else {
      out.integers[i] = static_cast<std::int64_t>(total);
    }
  }
}

}  // namespace

opgate::Operator running_sum() {
  using opgate::ParameterSpec;
  return {.name = "running_sum",
          .parameters = {ParameterSpec::integer("rows"), ParameterSpec::integer("cols"),
                         ParameterSpec::integer("padding"), ParameterSpec::integer("compared_rows"),
                         ParameterSpec::boolean("in_place")},
          .describe = describe_running_sum,
          .reference = running_sum_reference};
}

}  // namespace faults
