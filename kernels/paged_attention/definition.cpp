// paged_attention(q, k_cache, v_cache, page_table, lengths, out): one step of decoding. Each sequence's query
// attends to its own tokens, which lie in pages all over the cache.
#include <numeric>

#include "attention/reference.h"
#include "common/registry.h"
#include "paged_attention/inputs.h"

namespace opgate::kernels::paged_attention {
namespace {

void describe(const Problem& problem, Plan& plan) {
  const std::vector<std::int64_t> lengths = lengths_of(problem);
  const std::int64_t batch = std::ssize(lengths);
  const std::int64_t heads = positive(problem, "heads");
  const std::int64_t kv_heads = positive(problem, "kv_heads");
  const std::int64_t size = positive(problem, "head_size");
  const std::int64_t page_size = positive(problem, "page_size");
  if (heads % kv_heads != 0) throw std::invalid_argument("heads must be a multiple of kv_heads");
  const std::int64_t most_pages = ceil_div(problem.integer("seq"), page_size);
  const Dtype dtype = problem.dtype();
  TensorSpec& q = plan.input("q", dtype, {batch, heads, size}).uniform(-2, 2);
  TensorSpec& k =
      plan.input("k_cache", dtype, {batch * most_pages, page_size, kv_heads, size}).uniform(-2, 2);
  if (problem.inputs() == "high" || problem.inputs() == "low") {
    constexpr double score = 128;  // its exponential is beyond f32
    const double factor = std::sqrt(score / std::sqrt(static_cast<double>(size)));
    q.constant(factor);
    // Some places of each page score far lower, which a clamp would hide.
    const double key = problem.inputs() == "high" ? factor : -factor;
    k.constant(key).masked(1, key - factor / 2);
  }
  plan.input("v_cache", dtype, {batch * most_pages, page_size, kv_heads, size}).range(2);
  plan.input("page_table", Dtype::i32, {batch, most_pages}).custom();
  plan.input("lengths", Dtype::i32, {batch}).custom();
  for (const char* probe : {last_token_probe, empty_probe, "high", "low"}) plan.probe(probe);
  const double underflow = 0.1 * rows::subnormal_step(dtype) * static_cast<double>(problem.integer("seq"));
  TensorSpec& out = plan.output("out", dtype, {batch, heads, size});
  rows::limit_error(out, dtype, arithmetic_error(problem) + 0.43 * unit_roundoff(dtype) + underflow);
  out.sample_rows(size, std::max<std::int64_t>((std::int64_t{1} << 25) / problem.integer("seq") / size, 64));
  const auto tokens = static_cast<double>(std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0}));
  plan.work(0, 2 * (tokens * static_cast<double>(kv_heads) + static_cast<double>(batch * heads)) *
                   static_cast<double>(size * size_of(dtype)));
}

void make_inputs(const Call& call) {
  std::ranges::copy(make_page_table(call), call.tensor("page_table").data<std::int32_t>());
  std::ranges::copy(make_lengths(call.problem()), call.tensor("lengths").data<std::int32_t>());
  const LastPages set(call);
  for (std::int64_t i = 0; i < set.count(); ++i) set(i);
}

void reference(const Call& call, const std::vector<Expected>& outputs) {
  const PagedCache cache(call);
  const Expected& out = outputs.front();
  const std::int64_t size = cache.head_size();
  const double error = arithmetic_error(call.problem());
  for (std::int64_t i = 0; i < out.row_count; ++i) {
    const std::int64_t sequence = out.row(i) / cache.heads();
    std::vector<Terms> terms(size);
    double total = 0;
    for (std::int64_t token = 0; token < cache.length(sequence); ++token) {
      const std::int64_t start = cache.start(sequence, token, out.row(i) % cache.heads());
      double score = 0;
      for (std::int64_t at = 0; at < size; ++at)
        score += cache.q.at(out.row(i) * size + at) * cache.k.at(start + at);
      const double weight = std::exp(score / std::sqrt(static_cast<double>(size)));
      total += weight;
      for (std::int64_t at = 0; at < size; ++at) terms[at].add(weight * cache.v.at(start + at));
    }
    const attention::Expectation expectation(cache.q.dtype, error);
    for (std::int64_t at = 0; at < size; ++at)
      expectation.write(out, i * size + at, terms[at], total > 0 ? total : 1);
  }
}

const Registration registration([](Registry& registry) {
  registry.add(
      Operator{.name = "paged_attention",
               .parameters = {ParameterSpec::integer("batch"), ParameterSpec::integer("seq"),
                              ParameterSpec::integer("heads"), ParameterSpec::integer("kv_heads"),
                              ParameterSpec::integer("head_size"), ParameterSpec::integer("page_size", 16),
                              ParameterSpec::list("seq_lens", {})},
               .dtypes = {Dtype::f32, Dtype::f16, Dtype::bf16},
               .describe = describe,
               .reference = reference,
               .make_inputs = make_inputs});
});

}  // namespace
}  // namespace opgate::kernels::paged_attention
