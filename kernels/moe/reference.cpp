#include "moe/reference.h"

#include "common/draws.h"

namespace opgate::kernels::moe {

double typical_error(const Problem& problem) {
  const Dtype dtype = problem.dtype();
  return 2 * rows::loop_error(dtype, problem.integer("hidden")) +
         rows::loop_error(dtype, problem.integer("inner")) + unit_roundoff(dtype);
}

std::vector<float> make_logits(const Call& call) {
  const std::int64_t experts = call.problem().integer("experts");
  const std::int64_t top_k = call.problem().integer("top_k");
  const std::string_view inputs = call.problem().inputs();
  Draws draws(call.seed());
  std::vector<float> logits;
  for (std::int64_t token = 0; token < call.problem().integer("tokens"); ++token) {
    std::int64_t expert = 0;
    for (const std::int32_t rank : draws.distinct(experts, experts)) {
      const bool is_shunned =
          inputs == idle_probe ? expert % 2 == 0 : inputs == crowded_probe && expert < experts - top_k;
      logits.push_back(static_cast<float>(4 * (rank + draws.unit() / 2) / static_cast<double>(experts) -
                                          (is_shunned ? 8 : 2) + (inputs == high_probe ? 100 : 0)));
      ++expert;
    }
  }
  return logits;
}

std::vector<Route> routes_of_rows(const Problem& problem, const Tensor& logits, const std::int64_t* rows,
                                  std::int64_t count) {
  std::vector<Route> routes;
  for (std::int64_t i = 0; i < count; ++i)
    std::ranges::copy(routes_of(logits, rows != nullptr ? rows[i] : i, problem.integer("top_k")),
                      std::back_inserter(routes));
  return routes;
}

}  // namespace opgate::kernels::moe
