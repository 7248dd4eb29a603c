// Sampling without a sort. Top-k and top-p are each a threshold, which a search over the logits' bits finds.
// All tokens that tie with the last one kept are kept too.
#include "common/draws.h"
#include "common/element_type.cuh"
#include "common/registry.h"
#include "rows/team.cuh"
#include "sample/candidates.h"

namespace opgate::kernels::sample {

using rows::Team;

constexpr int threads = 1024;
constexpr int most_listed = 4096;

/// Keys order as their logits do, and both zeros have the same.
__device__ inline unsigned key_of(float logit) {
  const unsigned bits = __float_as_uint(logit + 0.0F);
  return bits ^ (static_cast<unsigned>(static_cast<int>(bits) >> 31) | 0x80000000U);
}

/// A whole row, or the tokens of it that are listed in shared memory.
template <class T>
struct Tokens {
  /// Calls visit(logit, token) for this thread's share of them.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
    if (listed != nullptr) {
      for (int i = Team::rank(); i < count; i += threads)
        visit(static_cast<float>(row[listed[i]]), listed[i]);
      return;
    }
#pragma unroll 8
    for (int i = Team::rank(); i < count; i += threads) visit(static_cast<float>(row[i]), i);
  }

  const T* row;
  const int* listed;
  int count;
};

/// The highest key at which the weights of the tokens from that key up reach `wanted`. Each pass settles two
/// bits.
template <class T, class ForEach, class Weight>
__device__ unsigned find_threshold(ForEach for_each, Weight weight_of, float wanted) {
  constexpr int unused_bits = std::is_same_v<T, float> ? 0 : std::is_same_v<T, __half> ? 12 : 16;
  unsigned threshold = 0;
  for (int shift = 30; shift >= unused_bits; shift -= 2) {
    float sums[3] = {};
    for_each([&](float logit, int /*token*/) {
      const float weight = weight_of(logit);
#pragma unroll
      for (unsigned i = 0; i < 3; ++i)
        sums[i] += key_of(logit) >= threshold + ((i + 1) << shift) ? weight : 0;
    });
    unsigned steps = 0;
#pragma unroll
    for (const float sum : sums) steps += Team::sum(sum) >= wanted ? 1 : 0;
    threshold += steps << shift;
  }
  return threshold;
}

/// A block for each row.
template <class T>
__global__ void __launch_bounds__(threads)
    sample_by_threshold(const T* logits, const std::uint64_t* seed, std::int32_t* out, int vocab, int top_k,
                        float top_p, unsigned row_count) {
  __shared__ int listed[most_listed];
  __shared__ unsigned long long winner;
  if (blockIdx.x >= row_count) return;
  if (threadIdx.x == 0) winner = 0;
  Tokens<T> tokens{logits + std::int64_t{blockIdx.x} * vocab, nullptr, vocab};
  const auto for_each = [&](auto visit) { tokens.for_each(visit); };
  const auto once = [](float /*logit*/) { return 1.0F; };
  float own_top = -INFINITY;
  for_each([&](float logit, int /*token*/) { own_top = fmaxf(own_top, logit); });
  const float top = Team::max(own_top);

  unsigned threshold = 0;
  if (top_k < vocab && top_k <= threads) {
    // The k-th largest of the threads' maxima is at most the k-th largest logit, and few tokens reach it.
    const unsigned bound = find_threshold<T>([&](auto visit) { visit(own_top, 0); }, once, top_k);
    int own = 0;
    for_each([&](float logit, int /*token*/) { own += key_of(logit) >= bound ? 1 : 0; });
    if (const int count = Team::sum(own); count <= most_listed) {
      int place = Team::sum_before(own);
      if (own > 0) {
        for_each([&](float logit, int token) {
          if (key_of(logit) >= bound) listed[place++] = token;
        });
      }
      __syncthreads();
      tokens = {tokens.row, listed, count};
    }
  }
  if (top_k < vocab) threshold = find_threshold<T>(for_each, once, top_k);
  if (top_p < 1) {
    const auto weight_of = [top, least = threshold](float logit) {
      return key_of(logit) >= least ? __expf(logit - top) : 0;
    };
    float total = 0;
    for_each([&](float logit, int /*token*/) { total += weight_of(logit); });
    threshold = max(threshold, find_threshold<T>(for_each, weight_of, top_p * Team::sum(total)));
  }

  // The token with the largest logit plus Gumbel noise is a draw from the softmax.
  unsigned long long best = 0;
  const std::uint64_t row_seed = Draws(*seed, blockIdx.x).bits();
  for_each([&](float logit, int token) {
    if (key_of(logit) < threshold) return;
    const float uniform =
        (static_cast<float>(static_cast<unsigned>(Draws(row_seed + token).bits() >> 32)) + 0.5F) * 0x1p-32F;
    const unsigned long long key = key_of(logit - top - __logf(-log1pf(-uniform)));
    best = max(best, key << 32 | static_cast<unsigned>(token));
  });
  best = warp_reduce(best, [](unsigned long long a, unsigned long long b) { return max(a, b); });
  if (threadIdx.x % warp_threads == 0) atomicMax(&winner, best);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = static_cast<std::int32_t>(winner);
}

namespace {

Prepared set_up_threshold(const Call& call) {
  const Tensor logits = call.tensor("logits");
  if (logits.shape[1] > 1 << 24)
    throw Unsupported("the kernel counts in f32, and so takes 2^24 tokens at most");
  const auto rows = static_cast<unsigned>(logits.shape[0]);
  return with_element_type(logits.dtype, [&](auto element) {
    return runs([rows, data = logits.data<const decltype(element)>(),
                 vocab = static_cast<int>(logits.shape[1]), seed = call.tensor("seed").data<std::uint64_t>(),
                 out = call.tensor("out").data<std::int32_t>(),
                 top_k = static_cast<int>(kept_by_top_k(call.problem())),
                 top_p = static_cast<float>(call.problem().number("top_p")), stream = call.stream()] {
      sample_by_threshold<<<std::max(rows, 1U), threads, 0, stream>>>(data, seed, out, vocab, top_k, top_p,
                                                                      rows);
      check_launch("sample_by_threshold");
    });
  });
}

const Registration threshold_registration([](Registry& registry) {
  registry.add(implementation("sample", "threshold", Device::cuda, set_up_threshold));
});

}  // namespace
}  // namespace opgate::kernels::sample
