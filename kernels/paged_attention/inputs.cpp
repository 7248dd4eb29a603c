#include "paged_attention/inputs.h"

#include "common/draws.h"
#include "common/limits.h"
#include "rows/accuracy.h"

namespace opgate::kernels::paged_attention {

double arithmetic_error(const Problem& problem) {
  constexpr double largest_score = 4;
  return largest_score * rows::loop_error(problem.dtype(), problem.integer("head_size")) +
         rows::loop_error(problem.dtype(), problem.integer("seq"));
}

std::vector<std::int64_t> lengths_of(const Problem& problem) {
  const std::int64_t batch = positive(problem, "batch");
  const std::int64_t seq = positive(problem, "seq");
  std::vector<std::int64_t> lengths = problem.list("seq_lens");
  const auto is_outside = [&](std::int64_t length) { return length < 0 || length > seq; };
  if ((!lengths.empty() && std::ssize(lengths) != batch) || std::ranges::any_of(lengths, is_outside))
    throw std::invalid_argument("seq_lens needs a length from 0 to seq for each sequence of the batch");
  Draws draws(0);
  while (std::ssize(lengths) < batch)
    lengths.push_back(lengths.empty() ? seq : seq - draws.below(seq - seq / 8));
  return lengths;
}

std::vector<std::int32_t> make_lengths(const Problem& problem) {
  std::vector<std::int32_t> lengths;
  for (std::int64_t length : lengths_of(problem)) {
    if (problem.inputs() == empty_probe && lengths.size() % 2 == 0) length = 0;
    if (problem.inputs() == last_token_probe && length > 1 && length % problem.integer("page_size") == 0)
      --length;
    lengths.push_back(static_cast<std::int32_t>(length));
  }
  return lengths;
}

std::vector<std::int32_t> make_page_table(const Call& call) {
  const std::int64_t pages = call.tensor("page_table").elements();
  return Draws(call.seed()).distinct(pages, pages);
}

}  // namespace opgate::kernels::paged_attention
