// Decoding on the tensor cores of Ampere or later, in f16 or bf16.
//
// Keys and values go from global memory straight into the fragments of mma. That works because the elements
// of a head may take any order, so a lane's eight neighbouring elements stand for whichever the fragments
// want.
#pragma once

#include "paged_attention/split.cuh"

namespace opgate::kernels::paged_attention {

inline constexpr int tensor_heads = 8;

template <class T>
__device__ std::uint32_t word_of(const Octet<T>& values, int i) {
  std::uint32_t word = 0;
  memcpy(&word, &values.packs[0].values[2 * i], sizeof word);
  return word;
}

template <class T>
__device__ std::uint32_t rounded_pair(float low, float high) {
  const T pair[2] = {static_cast<T>(low), static_cast<T>(high)};
  std::uint32_t word = 0;
  memcpy(&word, pair, sizeof word);
  return word;
}

/// A warp takes two tiles of eight tokens at a time, and keeps a softmax of its own.
template <class T, int width>
__global__ void __launch_bounds__(threads)
    decode_on_tensor_cores(const __grid_constant__ DecodeArguments<T> given) {
  constexpr int warps = threads / warp_threads;
  constexpr int step = 16;
  constexpr int key_octets = width / (4 * octet);
  constexpr int value_octets = width / (8 * octet);
  const Share<T, tensor_heads> share(given);
  if (share.begin >= share.end) return;
  const int warp = threadIdx.x / warp_threads;
  // In the scores, a lane has the head `row` and the tokens `2 * col` and the next of each tile. In the sums,
  // it has the elements from `8 * row` on, of the heads `2 * col` and the next.
  const int row = threadIdx.x % warp_threads / 4;
  const int col = threadIdx.x % 4;
  int next_place = share.place_of(share.begin + warp * step + threadIdx.x % step);
  Octet<T> query[key_octets];
#pragma unroll
  for (int j = 0; j < key_octets; ++j) query[j] = share.load_query(row, (4 * j + col) * octet);
  const float scale = share.score_scale();
  float sums[value_octets][octet / 2][4] = {};
  float top = -FLT_MAX;
  float total = 0;

  for (int first = share.begin + warp * step; first < share.end; first += warps * step) {
    const int place = next_place;
    Octet<T> keys[2][key_octets];
    Octet<T> values[4][value_octets];
    const auto token_of = [col](int t) { return t / 2 * 8 + 2 * col + t % 2; };
#pragma unroll
    for (int tile = 0; tile < 2; ++tile) {
      const int own_place = __shfl_sync(whole_warp, place, 8 * tile + row);
#pragma unroll
      for (int j = 0; j < key_octets; ++j)
        keys[tile][j] = share.load(given.k, own_place, (4 * j + col) * octet);
    }
#pragma unroll
    for (int t = 0; t < 4; ++t) {
      const int own_place = __shfl_sync(whole_warp, place, token_of(t));
#pragma unroll
      for (int j = 0; j < value_octets; ++j)
        values[t][j] = share.load(given.v, own_place, (8 * j + row) * octet);
    }
    next_place = share.place_of(first + warps * step + threadIdx.x % step);

    float scores[2][4] = {};
#pragma unroll
    for (int j = 0; j < key_octets; ++j) {
#pragma unroll
      for (int i = 0; i < 4; i += 2) {
#pragma unroll
        for (int tile = 0; tile < 2; ++tile)
          mma_16x8x16<T>(scores[tile], {word_of(query[j], i), 0, word_of(query[j], i + 1), 0},
                         {word_of(keys[tile][j], i), word_of(keys[tile][j], i + 1)});
      }
    }
    float weights[4];
    float new_top = top;
#pragma unroll
    for (int t = 0; t < 4; ++t) {
      weights[t] = first + token_of(t) < share.end ? scores[t / 2][t % 2] * scale : -INFINITY;
      new_top = fmaxf(new_top, weights[t]);
    }
    new_top = warp_max(new_top, 4);
    const float shrink = rows::quick_exp2(top - new_top);
    top = new_top;
    total *= shrink;
#pragma unroll
    for (float& weight : weights) total += weight = rows::quick_exp2(weight - top);

    const float shrinks[2] = {__shfl_sync(whole_warp, shrink, 8 * col),
                              __shfl_sync(whole_warp, shrink, 8 * col + 4)};
    const std::uint32_t rounded[2] = {rounded_pair<T>(weights[0], weights[1]),
                                      rounded_pair<T>(weights[2], weights[3])};
#pragma unroll
    for (int j = 0; j < value_octets; ++j) {
#pragma unroll
      for (int i = 0; i < octet / 2; ++i) {
        // Element 2 * i, or the next, of two neighbouring tokens.
        const auto pair = [&](int t, bool next) {
          return __byte_perm(word_of(values[t][j], i), word_of(values[t + 1][j], i), next ? 0x7632 : 0x5410);
        };
#pragma unroll
        for (int n = 0; n < 4; ++n) sums[j][i][n] *= shrinks[n % 2];
        mma_16x8x16<T>(sums[j][i], {pair(0, false), pair(0, true), pair(2, false), pair(2, true)}, rounded);
      }
    }
  }

  __shared__ TeamResults<tensor_heads, warps, width> results;
#pragma unroll
  for (int j = 0; j < value_octets; ++j) {
#pragma unroll
    for (int i = 0; i < octet / 2; ++i) {
#pragma unroll
      for (int n = 0; n < 4; ++n)
        results.sums[2 * col + n % 2][warp][(8 * j + row) * octet + 2 * i + n / 2] = sums[j][i][n];
    }
  }
  total = warp_sum(total, 4);
  if (col == 0) {
    results.tops[row][warp] = top;
    results.totals[row][warp] = total;
  }
  results.write_partials(share);
}

}  // namespace opgate::kernels::paged_attention
