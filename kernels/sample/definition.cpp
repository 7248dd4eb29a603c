// sample(logits, seed, out): a token for each row, drawn from the softmax of what top-k and then top-p leave.
#include "common/draws.h"
#include "common/limits.h"
#include "common/registry.h"
#include "sample/candidates.h"
#include "sample/comparison.h"

namespace opgate::kernels::sample {
namespace {

/// A few tokens are nearly equally likely, so the last one kept and the first one cut weigh as much as they
/// can.
constexpr const char* boundary_probe = "boundary";

bool is_flat(const Problem& problem) {
  return problem.inputs() == flat_probe || problem.inputs() == reseeded_probe;
}

void describe(const Problem& problem, Plan& plan) {
  const std::int64_t rows = within(problem, "tokens", 0, INT32_MAX);
  const std::int64_t vocab = within(problem, "vocab", 1, INT32_MAX);
  within(problem, "top_k", 0, vocab);
  const double top_p = problem.number("top_p");
  if (!(top_p > 0 && top_p <= 1)) throw std::invalid_argument("top_p must be above 0, and 1 at most");
  TensorSpec& logits = plan.input("logits", problem.dtype(), {rows, vocab}).normal(0, 3);
  if (problem.inputs() == boundary_probe || is_flat(problem)) logits.custom();
  if (problem.inputs() == "high") logits.normal(100, 3);
  TensorSpec& seed = plan.input("seed", Dtype::i64, {1}).integers(0, 0x1p31);
  if (problem.inputs() == reseeded_probe) seed.constant(123456789);
  plan.probe(boundary_probe);
  plan.probe(flat_probe);
  plan.probe(reseeded_probe);
  plan.probe("high");
  plan.output("out", Dtype::i32, {rows}).own_comparison();
}

void make_boundary(const Call& call) {
  const Tensor logits = call.tensor("logits");
  const std::int64_t vocab = logits.shape[1];
  const std::int64_t top_k = kept_by_top_k(call.problem());
  const double top_p = call.problem().number("top_p");
  // Under top-p the first token falls just short, the second is the boundary, and the third has what is left.
  std::vector<double> likely{std::log(0.6 * top_p), std::log(0.4 * top_p + (1 - top_p) / 10),
                             std::log(0.9 * (1 - top_p))};
  if (is_flat(call.problem()) || top_p == 1 || top_k < 3 || likely[2] >= likely[1]) {
    likely.resize(top_k < vocab ? top_k + 1 : is_flat(call.problem()) ? 128 : 4);
    for (std::size_t i = 0; i < likely.size(); ++i)
      likely[i] = 1 - static_cast<double>(i) / 256;  // exact in bf16
  }
  likely.resize(std::min<std::size_t>(likely.size(), vocab));
  Draws draws(call.seed());
  for (std::int64_t row = 0; row < logits.shape[0]; ++row) {
    for (std::int64_t token = 0; token < vocab; ++token) logits.set(row * vocab + token, -40);
    auto logit = likely.begin();
    for (const std::int32_t token : draws.distinct(std::ssize(likely), vocab))
      logits.set(row * vocab + token, *logit++);
  }
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "sample",
                        .parameters = {ParameterSpec::integer("tokens"), ParameterSpec::integer("vocab"),
                                       ParameterSpec::integer("top_k", 0), ParameterSpec::number("top_p", 1)},
                        .dtypes = {Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .make_inputs = make_boundary,
                        .compare = compare_draws});
});

}  // namespace
}  // namespace opgate::kernels::sample
