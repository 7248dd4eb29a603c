// sample(logits, seed, out): a token for each row, drawn from the softmax of what top-k and then top-p leave.
#include <future>

#include "common/draws.h"
#include "common/limits.h"
#include "common/registry.h"
#include "opgate/comparisons.hpp"
#include "sample/candidates.h"

namespace opgate::kernels::sample {
namespace {

/// A few tokens are nearly equally likely, so the last one kept and the first one cut weigh as much as they
/// can.
constexpr const char* boundary_probe = "boundary";
/// Many tokens are nearly equally likely, so that even a few draws of the likeliest are too many.
constexpr const char* flat_probe = "flat";

void describe(const Problem& problem, Plan& plan) {
  const std::int64_t rows = within(problem, "tokens", 0, INT32_MAX);
  const std::int64_t vocab = within(problem, "vocab", 1, INT32_MAX);
  within(problem, "top_k", 0, vocab);
  const double top_p = problem.number("top_p");
  if (!(top_p > 0 && top_p <= 1)) throw std::invalid_argument("top_p must be above 0, and 1 at most");
  TensorSpec& logits = plan.input("logits", problem.dtype(), {rows, vocab}).normal(0, 3);
  if (problem.inputs() == boundary_probe || problem.inputs() == flat_probe) logits.custom();
  if (problem.inputs() == "high") logits.normal(100, 3);
  plan.input("seed", Dtype::i64, {1}).integers(0, 0x1p31);
  plan.probe(boundary_probe);
  plan.probe(flat_probe);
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
  const bool is_flat = call.problem().inputs() == flat_probe;
  if (is_flat || top_p == 1 || top_k < 3 || likely[2] >= likely[1]) {
    likely.resize(top_k < vocab ? top_k + 1 : is_flat ? 128 : 4);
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

struct Draw {
  bool is_possible = false;
  std::vector<double> weights;  ///< of the tokens that every rule keeps; empty unless it is one of them
  std::size_t rank = 0;
};

/// Kernels differ in which of tied tokens they keep, and in how they round the sum for top-p. So a token must
/// be one that some rule keeps, and the distribution is tested among those that every rule keeps.
Draw draw_of(const Call& call, std::int64_t row) {
  constexpr double sum_error = 1e-4;
  const auto top_k = static_cast<std::size_t>(kept_by_top_k(call.problem()));
  const double top_p = call.problem().number("top_p");
  const std::vector<Candidate> tokens =
      likeliest(call.tensor("logits"), row, static_cast<std::int64_t>(top_k));
  std::size_t certain = kept_by_top_p(tokens, top_k, top_p < 1 ? top_p - sum_error : 1);
  std::size_t possible = kept_by_top_p(tokens, tokens.size(), top_p + sum_error);
  const auto splits_tie = [&](std::size_t count) {
    return count > 0 && count < tokens.size() && tokens[count].weight == tokens[count - 1].weight;
  };
  while (splits_tie(certain)) --certain;
  while (splits_tie(possible)) ++possible;
  const std::int32_t drawn = call.tensor("out").data<std::int32_t>()[row];
  const auto rank =
      static_cast<std::size_t>(std::ranges::find(tokens, drawn, &Candidate::token) - tokens.begin());
  Draw draw{rank < possible, {}, rank};
  for (std::size_t i = 0; i < certain && rank < certain; ++i) draw.weights.push_back(tokens[i].weight);
  return draw;
}

double compare(const Call& call, std::size_t /*index*/) {
  const Tensor logits = call.tensor("logits");
  // A real vocabulary takes milliseconds a row, so rows are taken on all cores.
  const bool is_long = logits.shape[1] >= 1 << 13;
  const std::int64_t at_once = is_long ? std::max(std::thread::hardware_concurrency(), 1U) : 1;
  DrawTest test;
  std::deque<std::future<Draw>> under_way;
  for (std::int64_t next = 0; next < logits.shape[0] || !under_way.empty(); under_way.pop_front()) {
    while (next < logits.shape[0] && std::ssize(under_way) < at_once)
      under_way.push_back(
          std::async(is_long ? std::launch::async : std::launch::deferred, draw_of, call, next++));
    const Draw draw = under_way.front().get();
    if (!draw.is_possible) return wrong_score;
    if (!draw.weights.empty()) test.add(draw.weights, draw.rank);
  }
  return test.score();
}

const Registration registration([](Registry& registry) {
  registry.add(Operator{.name = "sample",
                        .parameters = {ParameterSpec::integer("tokens"), ParameterSpec::integer("vocab"),
                                       ParameterSpec::integer("top_k", 0), ParameterSpec::number("top_p", 1)},
                        .dtypes = {Dtype::f32, Dtype::f16, Dtype::bf16},
                        .describe = describe,
                        .make_inputs = make_boundary,
                        .compare = compare});
});

}  // namespace
}  // namespace opgate::kernels::sample
