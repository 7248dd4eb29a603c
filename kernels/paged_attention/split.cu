// Decoding with each sequence split among blocks, whose partial softmaxes a second kernel merges.
#include <cfloat>

#include "common/packs.cuh"
#include "common/registry.h"
#include "common/warp.cuh"
#include "rows/elements.cuh"

namespace opgate::kernels::paged_attention {

constexpr int threads = 128;
constexpr int octet = 8;
constexpr int tokens_in_flight = 4;
/// The heads of a group that a block serves from one read of the cache.
constexpr int most_heads = 4;

struct Split {
  explicit Split(const Problem& problem)
      : batch(size_of(problem, "batch")),
        heads(size_of(problem, "heads")),
        kv_heads(size_of(problem, "kv_heads")),
        head_size(size_of(problem, "head_size")),
        page_size(size_of(problem, "page_size")),
        pages_in_row(ceil_div(size_of(problem, "seq"), page_size)),
        parts_of_group(ceil_div(heads / kv_heads, most_heads)) {
    // Enough blocks to keep the largest cards busy to the end, with ragged lengths too.
    constexpr std::int64_t wanted_blocks = 4096;
    const std::int64_t seq = problem.integer("seq");
    while (tokens < 512 &&
           std::int64_t{batch} * kv_heads * parts_of_group * ceil_div(seq, 2 * tokens) >= wanted_blocks)
      tokens *= 2;
    count = ceil_div(seq, tokens);
  }

  static int size_of(const Problem& problem, const char* name) {
    if (problem.integer(name) > INT32_MAX / 2) throw Unsupported(std::string(name) + " is too large");
    return static_cast<int>(problem.integer(name));
  }

  /// A partial result is a head's weighted values, then its largest score and its total weight.
  __host__ __device__ int partial_size() const { return head_size + 2; }

  int batch, heads, kv_heads, head_size, page_size, pages_in_row, parts_of_group;
  int tokens = 64;  ///< of one split
  int count = 0;    ///< of the longest sequence
};

template <class T>
struct DecodeArguments {
  Split split;
  const T *q, *k, *v;
  const std::int32_t *pages, *lengths;
  float* partials;
  T* out;
};

/// `lanes` neighbouring threads share a token, eight elements each, and keep a softmax of their own.
template <class T, int lanes>
__global__ void __launch_bounds__(threads) decode_splits(const DecodeArguments<T> given) {
  constexpr int teams = threads / lanes;
  const Split& split = given.split;
  const int group = split.heads / split.kv_heads;
  const int head_parts = split.kv_heads * split.parts_of_group;
  const int kv_head = blockIdx.x % head_parts / split.parts_of_group;
  const int first_in_group = blockIdx.x % split.parts_of_group * most_heads;
  const int own_heads = min(group - first_in_group, most_heads);
  const int index = blockIdx.x / head_parts / split.batch;
  const std::int64_t sequence = blockIdx.x / head_parts % split.batch;
  const int end = min(given.lengths[sequence], (index + 1) * split.tokens);
  if (index * split.tokens >= end) return;

  const int team = threadIdx.x / lanes;
  const int element = threadIdx.x % lanes * octet;
  const bool in_head = element < split.head_size;
  const std::int64_t first_row = sequence * split.heads + kv_head * group + first_in_group;
  const float scale = rsqrtf(static_cast<float>(split.head_size)) * rows::log2_e;
  float query[most_heads][octet];
  float sums[most_heads][octet] = {};
  float top[most_heads];
  float total[most_heads] = {};
#pragma unroll
  for (int head = 0; head < most_heads; ++head) {
    const auto loaded =
        Octet<T>::load(in_head && head < own_heads, given.q + (first_row + head) * split.head_size + element);
#pragma unroll
    for (int i = 0; i < octet; ++i) query[head][i] = loaded[i] * scale;
    top[head] = -FLT_MAX;
  }

  const std::int32_t* pages = given.pages + sequence * split.pages_in_row;
  const int token_size = split.kv_heads * split.head_size;
  for (int round = index * split.tokens; round < end; round += teams * tokens_in_flight) {
    const int first = round + team * tokens_in_flight;
    std::int64_t starts[tokens_in_flight];
    int page = static_cast<unsigned>(first) / static_cast<unsigned>(split.page_size);
    int slot = first - page * split.page_size;
#pragma unroll
    for (int t = 0; t < tokens_in_flight; ++t) {
      const std::int64_t place =
          std::int64_t{load_if(first + t < end, pages + page)} * split.page_size + slot;
      starts[t] = place * token_size + (kv_head * split.head_size + element);
      if (++slot == split.page_size) slot = 0, ++page;
    }
    Octet<T> keys[tokens_in_flight];
    Octet<T> values[tokens_in_flight];
#pragma unroll
    for (int t = 0; t < tokens_in_flight; ++t)
      keys[t] = Octet<T>::load(in_head && first + t < end, given.k + starts[t]);
#pragma unroll
    for (int t = 0; t < tokens_in_flight; ++t)
      values[t] = Octet<T>::load(in_head && first + t < end, given.v + starts[t]);

    float weights[most_heads][tokens_in_flight];
#pragma unroll
    for (int t = 0; t < tokens_in_flight; ++t) {
#pragma unroll
      for (int head = 0; head < most_heads; ++head) {
        float score = 0;
#pragma unroll
        for (int i = 0; i < octet; ++i) score += query[head][i] * keys[t][i];
        score = warp_sum(score, lanes);
        weights[head][t] = first + t < end ? score : -INFINITY;
      }
    }
#pragma unroll
    for (int head = 0; head < most_heads; ++head) {
      const float old_top = top[head];
#pragma unroll
      for (const float score : weights[head]) top[head] = fmaxf(top[head], score);
      const float shrink = rows::quick_exp2(old_top - top[head]);
      total[head] *= shrink;
#pragma unroll
      for (float& sum : sums[head]) sum *= shrink;
#pragma unroll
      for (float& weight : weights[head]) total[head] += weight = rows::quick_exp2(weight - top[head]);
    }
#pragma unroll
    for (int t = 0; t < tokens_in_flight; ++t) {
#pragma unroll
      for (int head = 0; head < most_heads; ++head) {
#pragma unroll
        for (int i = 0; i < octet; ++i) sums[head][i] += weights[head][t] * values[t][i];
      }
    }
  }

  // The teams' results are merged under the largest score of all.
  constexpr int total_place = lanes * octet;
  __shared__ float tops[most_heads][teams];
  __shared__ __align__(16) float shared[most_heads][teams][total_place + 4];
#pragma unroll
  for (int head = 0; head < most_heads; ++head) {
    if (element == 0) tops[head][team] = top[head];
  }
  __syncthreads();
#pragma unroll
  for (int head = 0; head < most_heads; ++head) {
    float common = top[head];
#pragma unroll
    for (const float other : tops[head]) common = fmaxf(common, other);
    const float shrink = rows::quick_exp2(top[head] - common);
    top[head] = common;
#pragma unroll
    for (int i = 0; i < octet; ++i) shared[head][team][element + i] = sums[head][i] * shrink;
    if (element == 0) shared[head][team][total_place] = total[head] * shrink;
  }
  __syncthreads();
#pragma unroll
  for (int head = 0; head < most_heads; ++head) {
    if (head >= own_heads) break;
    float* partial = given.partials + ((first_row + head) * split.count + index) * split.partial_size();
    const auto merged = [&](int place) {
      float sum = 0;
#pragma unroll
      for (const auto& of_team : shared[head]) sum += of_team[place];
      return sum;
    };
    for (int i = threadIdx.x; i < split.head_size; i += threads) partial[i] = merged(i);
    if (threadIdx.x != 0) continue;
    partial[split.head_size] = top[head];
    partial[split.head_size + 1] = merged(total_place);
  }
}

/// A block for each head of each sequence. A sequence of no tokens gets zeros.
template <class T>
__global__ void merge_splits(const DecodeArguments<T> given) {
  const Split& split = given.split;
  const int size = split.partial_size();
  const int used = (given.lengths[blockIdx.x / split.heads] + split.tokens - 1) / split.tokens;
  const float* partials = given.partials + std::int64_t{blockIdx.x} * split.count * size;
  float top = -FLT_MAX;
  for (int i = threadIdx.x % warp_threads; i < used; i += warp_threads)
    top = fmaxf(top, partials[i * size + split.head_size]);
  top = warp_reduce(top, [](float a, float b) { return fmaxf(a, b); });
  if (static_cast<int>(threadIdx.x) >= split.head_size) return;
  float sum = 0;
  float total = 0;
#pragma unroll 8
  for (int i = 0; i < used; ++i) {
    const float* partial = partials + i * size;
    const float shrink = rows::quick_exp2(partial[split.head_size] - top);
    sum += shrink * partial[threadIdx.x];
    total += shrink * partial[split.head_size + 1];
  }
  given.out[std::int64_t{blockIdx.x} * split.head_size + threadIdx.x] =
      static_cast<T>(used > 0 ? sum / total : 0.0F);
}

namespace {

template <class T>
Prepared launch_splits(const Call& call) {
  const Split split(call.problem());
  if (split.head_size % octet != 0 || split.head_size > warp_threads * octet)
    throw Unsupported("the kernel takes head sizes that are multiples of 8, up to 256");
  const std::int64_t blocks = std::int64_t{split.count} * split.batch * split.kv_heads * split.parts_of_group;
  const std::int64_t rows = std::int64_t{split.batch} * split.heads;
  if (std::max(blocks, rows) > INT32_MAX) throw Unsupported("the cache needs more blocks than a grid holds");
  const DecodeArguments<T> given{split,
                                 call.tensor("q").data<T>(),
                                 call.tensor("k_cache").data<T>(),
                                 call.tensor("v_cache").data<T>(),
                                 call.tensor("page_table").data<std::int32_t>(),
                                 call.tensor("lengths").data<std::int32_t>(),
                                 static_cast<float*>(call.workspace()),
                                 call.tensor("out").data<T>()};
  const auto decode = split.head_size <= 64    ? decode_splits<T, 8>
                      : split.head_size <= 128 ? decode_splits<T, 16>
                                               : decode_splits<T, 32>;
  return runs([=, stream = call.stream()] {
    decode<<<blocks, threads, 0, stream>>>(given);
    merge_splits<<<rows, ceil_div(split.head_size, warp_threads) * warp_threads, 0, stream>>>(given);
    check_launch("decode_splits");
  });
}

const Registration split_registration([](Registry& registry) {
  Implementation made = implementation("paged_attention", "split", Device::cuda, [](const Call& call) {
    return with_element_type(call.problem().dtype(),
                             [&](auto element) { return launch_splits<decltype(element)>(call); });
  });
  made.workspace = [](const Problem& problem) {
    const Split split(problem);
    return sizeof(float) * split.batch * split.heads * split.count * split.partial_size();
  };
  registry.add(std::move(made));
});

}  // namespace
}  // namespace opgate::kernels::paged_attention
