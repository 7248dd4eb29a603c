// Decoding without tensor cores, for f32 and for Turing.
#pragma once

#include "paged_attention/split.cuh"

namespace opgate::kernels::paged_attention {

inline constexpr int plain_heads = 4;

/// A team of `width / 8` neighbouring threads shares a token, and keeps a softmax of its own.
template <class T, int width>
__global__ void __launch_bounds__(threads) decode_plainly(const __grid_constant__ DecodeArguments<T> given) {
  constexpr int lanes = width / octet;
  constexpr int teams = threads / lanes;
  constexpr int in_flight = 2;
  const Share<T, plain_heads> share(given);
  if (share.begin >= share.end) return;
  const int team = threadIdx.x / lanes;
  const int element = threadIdx.x % lanes * octet;
  Octet<T> query[plain_heads];
  float sums[plain_heads][octet] = {};
  float top[plain_heads];
  float total[plain_heads] = {};
#pragma unroll
  for (int head = 0; head < plain_heads; ++head) {
    query[head] = share.load_query(head, element);
    top[head] = -FLT_MAX;
  }

  for (int round = share.begin; round < share.end; round += teams * in_flight) {
    const int first = round + team * in_flight;
    Octet<T> keys[in_flight];
    Octet<T> values[in_flight];
#pragma unroll
    for (int t = 0; t < in_flight; ++t) {
      const int place = share.place_of(first + t);
      keys[t] = share.load(given.k, place, element);
      values[t] = share.load(given.v, place, element);
    }
#pragma unroll
    for (int t = 0; t < in_flight; ++t) {
#pragma unroll
      for (int head = 0; head < plain_heads; ++head) {
        float score = 0;
#pragma unroll
        for (int i = 0; i < octet; ++i) score += query[head][i] * keys[t][i];
        score = warp_sum(score, lanes) * share.score_scale();
        if (first + t >= share.end) continue;
        const float new_top = fmaxf(top[head], score);
        const float shrink = rows::quick_exp2(top[head] - new_top);
        const float weight = rows::quick_exp2(score - new_top);
        top[head] = new_top;
        total[head] = total[head] * shrink + weight;
#pragma unroll
        for (int i = 0; i < octet; ++i) sums[head][i] = sums[head][i] * shrink + weight * values[t][i];
      }
    }
  }

  __shared__ TeamResults<plain_heads, teams, width> results;
#pragma unroll
  for (int head = 0; head < plain_heads; ++head) {
#pragma unroll
    for (int i = 0; i < octet; ++i) results.sums[head][team][element + i] = sums[head][i];
    if (element != 0) continue;
    results.tops[head][team] = top[head];
    results.totals[head][team] = total[head];
  }
  results.write_partials(share);
}

}  // namespace opgate::kernels::paged_attention
