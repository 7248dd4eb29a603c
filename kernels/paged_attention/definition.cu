// The operator's inputs and reference, on the GPU.
#include "attention/reference.h"
#include "common/each_index.cuh"
#include "common/registry.h"
#include "paged_attention/inputs.h"

namespace opgate::kernels::paged_attention {
namespace {

void make_inputs_on_card(const Call& call) {
  const auto send = [&](const char* name, const std::vector<std::int32_t>& values) {
    transfer(call, call.tensor(name).pointer, values.data(), values.size() * sizeof(std::int32_t));
  };
  send("page_table", make_page_table(call));
  send("lengths", make_lengths(call.problem()));
  const LastPages set(call);
  for_each_index(call, set.count(), set);
}

/// `seq` weights for each compared row.
struct Weights {
  __device__ void operator()(std::int64_t i) const {
    const std::int64_t row = out.row(i / seq);
    const std::int64_t size = cache.head_size();
    if (i % seq >= cache.length(row / cache.heads())) return;
    const std::int64_t start = cache.start(row / cache.heads(), i % seq, row % cache.heads());
    double score = 0;
    for (std::int64_t at = 0; at < size; ++at) score += cache.q.at(row * size + at) * cache.k.at(start + at);
    values[i] = exp(score / sqrt(static_cast<double>(size)));
  }

  PagedCache cache;
  Expected out;
  std::int64_t seq;
  double* values;
};

struct WeightedValues {
  __device__ void operator()(std::int64_t i) const {
    const PagedCache& cache = weights.cache;
    const std::int64_t compared = i / cache.head_size();
    const std::int64_t row = weights.out.row(compared);
    Terms terms;
    double total = 0;
    for (std::int64_t token = 0; token < cache.length(row / cache.heads()); ++token) {
      const double weight = weights.values[compared * weights.seq + token];
      total += weight;
      terms.add(weight * cache.v.at(cache.start(row / cache.heads(), token, row % cache.heads()) +
                                    i % cache.head_size()));
    }
    expectation.write(weights.out, i, terms, total > 0 ? total : 1);
  }

  Weights weights;
  attention::Expectation expectation;
};

void reference_on_card(const Call& call, const std::vector<Expected>& outputs) {
  const Expected& out = outputs.front();
  const std::int64_t seq = call.problem().integer("seq");
  const Weights weights{PagedCache(call), out, seq,
                        static_cast<double*>(reference_scratch(sizeof(double) * out.row_count * seq))};
  for_each_index(call, out.row_count * seq, weights);
  for_each_index(call, out.count(),
                 WeightedValues{weights, {call.problem().dtype(), arithmetic_error(call.problem())}});
}

const Registration definition_registration([](Registry& registry) {
  registry.add_cuda_inputs("paged_attention", make_inputs_on_card);
  registry.add_cuda_reference("paged_attention", reference_on_card);
});

}  // namespace
}  // namespace opgate::kernels::paged_attention
