// Decoding with each sequence split among blocks: what a block works on, and the partial result that it
// leaves.
#pragma once

#include <cfloat>

#include "common/packs.cuh"
#include "common/warp.cuh"
#include "rows/elements.cuh"

namespace opgate::kernels::paged_attention {

inline constexpr int threads = 128;

struct Split {
  explicit Split(const Problem& problem)
      : batch(size_of(problem, "batch")),
        heads(size_of(problem, "heads")),
        kv_heads(size_of(problem, "kv_heads")),
        head_size(size_of(problem, "head_size")),
        page_size(size_of(problem, "page_size")),
        pages_in_row(ceil_div(size_of(problem, "seq"), page_size)) {
    if (std::int64_t{batch} * pages_in_row * page_size > INT32_MAX)
      throw Unsupported("the cache has too many tokens");
    // Enough blocks to keep the largest cards busy to the end, with ragged lengths too.
    constexpr std::int64_t wanted_blocks = 4096;
    const std::int64_t seq = problem.integer("seq");
    while (tokens < 512 && std::int64_t{batch} * kv_heads * ceil_div(seq, 2 * tokens) >= wanted_blocks)
      tokens *= 2;
    count = ceil_div(seq, tokens);
  }

  static int size_of(const Problem& problem, const char* name) {
    if (problem.integer(name) > INT32_MAX / 2) throw Unsupported(std::string(name) + " is too large");
    return static_cast<int>(problem.integer(name));
  }

  /// A partial result is a head's weighted values, then its largest score and its total weight.
  __host__ __device__ int partial_size() const { return head_size + 2; }
  /// For each token, where a block serves `most_heads` of a group from one read of the cache.
  __host__ __device__ int blocks_for(int most_heads) const {
    return kv_heads * ((heads / kv_heads + most_heads - 1) / most_heads);
  }

  int batch, heads, kv_heads, head_size, page_size, pages_in_row;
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

/// One block's tokens and heads.
template <class T, int most_heads>
struct Share {
  __device__ explicit Share(const DecodeArguments<T>& arguments) : given(arguments) {
    const Split& split = given.split;
    const int group = split.heads / split.kv_heads;
    const unsigned across = split.blocks_for(most_heads);
    const unsigned parts = across / split.kv_heads;
    const int first_in_group = blockIdx.x % parts * most_heads;
    const std::int64_t sequence = blockIdx.x / across % split.batch;
    kv_head = blockIdx.x % across / parts;
    heads = min(group - first_in_group, most_heads);
    index = blockIdx.x / across / split.batch;
    begin = index * split.tokens;
    end = min(given.lengths[sequence], begin + split.tokens);
    first_row = sequence * split.heads + kv_head * group + first_in_group;
    pages = given.pages + sequence * split.pages_in_row;
  }

  /// A token's place among all those of the cache. Past the end of the split it is the last token's, so that
  /// no load needs a condition: the compiler makes conditional loads wait for one another.
  __device__ int place_of(int token) const {
    const unsigned page_size = given.split.page_size;
    const unsigned read = min(token, end - 1);
    return pages[read / page_size] * page_size + read % page_size;
  }
  /// Past the end of the head it gives the first elements, where the query has zeros.
  __device__ Octet<T> load(const T* cache, int place, int element) const {
    const Split& split = given.split;
    const int in_token = kv_head * split.head_size + (element < split.head_size ? element : 0);
    return Octet<T>::load(cache + std::int64_t{place} * (split.kv_heads * split.head_size) + in_token);
  }
  __device__ Octet<T> load_query(int head, int element) const {
    const int size = given.split.head_size;
    return Octet<T>::load(head < heads && element < size, given.q + (first_row + head) * size + element);
  }
  /// From a dot product to a power of two.
  __device__ float score_scale() const {
    return rsqrtf(static_cast<float>(given.split.head_size)) * rows::log2_e;
  }

  const DecodeArguments<T>& given;
  int kv_head, heads, index, begin, end;
  std::int64_t first_row;
  const std::int32_t* pages;
};

/// The softmaxes of a block's teams of threads, in shared memory.
template <int most_heads, int teams, int width>
struct TeamResults {
  /// Once every team has stored its own: merges them under the largest score of all.
  template <class T>
  __device__ void write_partials(const Share<T, most_heads>& share) const {
    __syncthreads();
    const Split& split = share.given.split;
    for (int head = threadIdx.x / warp_threads; head < share.heads; head += threads / warp_threads) {
      float* partial = share.given.partials +
                       ((share.first_row + head) * split.count + share.index) * split.partial_size();
      float top = -FLT_MAX;
      for (const float own : tops[head]) top = fmaxf(top, own);
      float shrinks[teams];
      float total = 0;
#pragma unroll
      for (int team = 0; team < teams; ++team) {
        shrinks[team] = rows::quick_exp2(tops[head][team] - top);
        total += shrinks[team] * totals[head][team];
      }
      for (int i = threadIdx.x % warp_threads; i < split.head_size; i += warp_threads) {
        float sum = 0;
#pragma unroll
        for (int team = 0; team < teams; ++team) sum += shrinks[team] * sums[head][team][i];
        partial[i] = sum;
      }
      if (threadIdx.x % warp_threads != 0) continue;
      partial[split.head_size] = top;
      partial[split.head_size + 1] = total;
    }
  }

  float tops[most_heads][teams];
  float totals[most_heads][teams];
  float sums[most_heads][teams][width + 1];
};

}  // namespace opgate::kernels::paged_attention
