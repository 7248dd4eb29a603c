#include <opgate/opgate.hpp>

namespace {

opgate::Operator triple() {
  opgate::Operator op;
  op.name = "triple";
  op.parameters = {opgate::ParameterSpec::integer("n"), opgate::ParameterSpec::number("factor", 3)};
  op.describe = [](const opgate::Problem& problem, opgate::Plan& plan) {
    plan.input("x", problem.dtype(), {problem.integer("n")}).uniform(-2, 2);
    plan.output("out", problem.dtype(), {problem.integer("n")});
  };
  op.reference = [](const opgate::Call& call, const std::vector<opgate::Expected>& outputs) {
    const double factor = call.problem().number("factor");
    for (std::int64_t i = 0; i < outputs[0].count(); ++i)
      outputs[0].values[i] = factor * call.tensor("x").at(i);
  };
  return op;
}

opgate::Prepared prepare_triple(const opgate::Call& call) {
  auto* copy = static_cast<float*>(call.workspace());
  const float* x = call.tensor("x").data<float>();
  float* out = call.tensor("out").data<float>();
  const std::int64_t n = call.problem().integer("n");
  const auto factor = static_cast<float>(call.problem().number("factor"));
  opgate::Prepared prepared;
  prepared.before = [=] { std::copy_n(x, n, copy); };
  prepared.run = [=] {
    for (std::int64_t i = 0; i < n; ++i) out[i] = factor * copy[i];
  };
  return prepared;
}

void add(const opgate::Call& call) {
  const opgate::Tensor out = call.tensor(2);
  for (std::int64_t i = 0; i < out.elements(); ++i) out.set(i, call.tensor(0).at(i) + call.tensor(1).at(i));
  call.report_kernel("add_plainly");
}

}  // namespace

OPGATE_PROVIDER(provider) {
  provider.add_library("compat", "1");
  provider.add("vector_add", "mine", opgate::Device::cpu, add);
  provider.add(triple());
  opgate::Implementation mine{"triple", "mine", opgate::Device::cpu};
  mine.setup = prepare_triple;
  mine.workspace = [](const opgate::Problem& problem) { return sizeof(float) * problem.integer("n"); };
  mine.dtypes = {opgate::Dtype::f32};
  provider.add(mine);
}
