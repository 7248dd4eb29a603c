#include "sample/candidates.h"

#include <algorithm>

namespace opgate::kernels::sample {

std::int64_t kept_by_top_k(const Problem& problem) {
  const std::int64_t top_k = problem.integer("top_k");
  return top_k == 0 ? problem.integer("vocab") : top_k;
}

std::vector<Candidate> likeliest(const Tensor& logits, std::int64_t row, std::int64_t count) {
  const std::int64_t vocab = logits.shape[1];
  // The least of the maxima of `count` stretches is no more than the last logit kept, and spares most tokens.
  double bound = HUGE_VAL;
  for (std::int64_t stretch = 0; stretch < count; ++stretch) {
    double largest = -HUGE_VAL;
    for (std::int64_t token = stretch * vocab / count, end = (stretch + 1) * vocab / count; token < end;
         ++token)
      largest = std::max(largest, logits.at(row * vocab + token));
    bound = std::min(bound, largest);
  }
  std::vector<Candidate> all;
  for (std::int64_t token = 0; token < vocab; ++token) {
    if (const double logit = logits.at(row * vocab + token); logit >= bound) all.push_back({token, logit});
  }
  std::ranges::nth_element(all, all.begin() + count - 1, std::greater(), &Candidate::weight);
  std::erase_if(all, [last = all[count - 1].weight](const Candidate& one) { return one.weight < last; });
  std::ranges::sort(all, {}, [](const Candidate& one) { return std::pair(-one.weight, one.token); });
  const double largest = all.front().weight;
  for (Candidate& one : all) one.weight = std::exp(one.weight - largest);
  return all;
}

std::size_t kept_by_top_p(const std::vector<Candidate>& candidates, std::size_t count, double share) {
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) total += candidates[i].weight;
  std::size_t kept = 1;
  for (double sum = candidates.front().weight; kept < count && (share >= 1 || sum < share * total); ++kept)
    sum += candidates[kept].weight;
  return kept;
}

}  // namespace opgate::kernels::sample
