#include "sample/comparison.h"

#include <deque>
#include <future>

#include "opgate/comparisons.hpp"
#include "sample/candidates.h"

namespace opgate::kernels::sample {
namespace {

struct Draw {
  bool is_possible = false;
  std::vector<Candidate> kept;  ///< the tokens that every rule keeps; empty unless it is one of them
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
  if (rank < certain) draw.kept.assign(tokens.begin(), tokens.begin() + static_cast<std::ptrdiff_t>(certain));
  return draw;
}

void add_draw(DrawTest& test, const Draw& draw) {
  std::vector<double> weights(draw.kept.size());
  std::ranges::transform(draw.kept, weights.begin(), &Candidate::weight);
  test.add(weights, draw.rank);
}

/// Under another seed, a row draws its earlier token again only as often as that token's weight says.
void add_repeat(DrawTest& test, const Draw& draw, std::int32_t earlier) {
  std::vector<double> other_and_same(2);
  for (const Candidate& one : draw.kept) other_and_same[one.token == earlier ? 1 : 0] += one.weight;
  test.add(other_and_same, draw.kept[draw.rank].token == earlier ? 1 : 0);
}

}  // namespace

double compare_draws(const Call& call, std::size_t /*index*/) {
  // One call cannot show that the seed is ignored, so each side's draws on the flat probe are kept.
  constexpr std::size_t sides = 2;
  static std::deque<std::vector<std::int32_t>> flat_draws;
  const Tensor logits = call.tensor("logits");
  const std::int64_t rows = logits.shape[0];
  if (call.problem().inputs() == flat_probe) {
    const std::int32_t* drawn = call.tensor("out").data<std::int32_t>();
    if (flat_draws.size() == sides) flat_draws.pop_front();
    flat_draws.emplace_back(drawn, drawn + rows);
  }
  std::vector<DrawTest> repeats(call.problem().inputs() == reseeded_probe ? flat_draws.size() : 0);

  // A real vocabulary takes milliseconds a row, so rows are taken on all cores.
  const bool is_long = logits.shape[1] >= 1 << 13;
  const std::int64_t at_once = is_long ? std::max(std::thread::hardware_concurrency(), 1U) : 1;
  DrawTest test;
  std::deque<std::future<Draw>> under_way;
  for (std::int64_t row = 0, next = 0; row < rows; ++row, under_way.pop_front()) {
    while (next < rows && std::ssize(under_way) < at_once)
      under_way.push_back(
          std::async(is_long ? std::launch::async : std::launch::deferred, draw_of, call, next++));
    const Draw draw = under_way.front().get();
    if (!draw.is_possible) return wrong_score;
    if (draw.kept.empty()) continue;
    add_draw(test, draw);
    for (std::size_t side = 0; side < repeats.size(); ++side) {
      if (std::ssize(flat_draws[side]) == rows) add_repeat(repeats[side], draw, flat_draws[side][row]);
    }
  }
  // Its score would depend on the other side's draws, so it only passes or fails.
  const bool ignores_seed = std::ranges::any_of(repeats, [](DrawTest& one) { return one.score() > 1; });
  return ignores_seed ? wrong_score : test.score();
}

}  // namespace opgate::kernels::sample
