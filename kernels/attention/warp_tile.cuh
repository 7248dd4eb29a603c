// What one warp of the fused kernel keeps in registers for its queries, and the steps that it takes for each
// tile of keys: scores, mask, weights, values.
#pragma once

#include "attention/tensor_core.cuh"
#include "common/warp.cuh"
#include "rows/elements.cuh"

namespace opgate::kernels::attention {

/// How the work is cut up. A narrower head is padded with zeros to `head_size`, a multiple of 16.
template <int head_size_, int keys_>
struct Tiling {
  static constexpr int head_size = head_size_;
  static constexpr int keys = keys_;  ///< in a tile
  static constexpr int warps = 4;
  static constexpr int strips = 2;  ///< of 16 queries, for each warp
  static constexpr int warp_queries = 16 * strips;
  static constexpr int queries = warp_queries * warps;  ///< for each block
  static constexpr int threads = warp_threads * warps;
  /// Elements from one row in shared memory to the next. The padding puts 8 rows in 8 different sets of
  /// banks.
  static constexpr int pitch = head_size + 8;
  static constexpr int shared_bytes = (queries + 2 * keys) * pitch * 2;
};

template <class T, class Tiles>
class WarpTile {
 public:
  __device__ WarpTile() {
    for_each_row([&](int strip, int half) { top_[strip][half] = -INFINITY; });
  }

  /// `queries` are this warp's. Both are in shared memory.
  __device__ void score(const T* queries, const T* keys) {
    queries += lane() % 16 * Tiles::pitch + lane() / 16 * 8;
    keys += (lane() / 16 * 8 + lane() % 8) * Tiles::pitch + lane() / 8 % 2 * 8;
    for_each_row([&](int strip, int half) {
      for_each_in_row(scores_[strip], half, [](float& score, int) { score = 0; });
    });
#pragma unroll
    for (int column = 0; column < Tiles::head_size; column += 16) {
      Fragment a[strips];
#pragma unroll
      for (int i = 0; i < strips; ++i) a[i] = load_fragment(queries + 16 * i * Tiles::pitch + column);
#pragma unroll
      for (int key = 0; key < Tiles::keys; key += 16) {
        multiply_add_strips(scores_, key, a, load_fragment(keys + key * Tiles::pitch + column));
      }
    }
  }

  /// Hides the keys past `last_key(query)`. Keys count from the tile's first, and queries from the warp's.
  template <class LastKey>
  __device__ void mask(LastKey last_key) {
    for_each_row([&](int strip, int half) {
      const int last = last_key(query(strip, half)) - first_column();
      for_each_in_row(scores_[strip], half, [last](float& score, int key) {
        if (key > last) score = -INFINITY;
      });
    });
  }

  /// Turns scores into weights under the largest score so far, and shrinks the earlier sums to match.
  /// The first tile must leave every query at least one key.
  __device__ void weigh(float scale_log2) {
    for_each_row([&](int strip, int half) {
      float top = top_[strip][half];
      for_each_in_row(scores_[strip], half, [&](float& score, int) { top = fmaxf(top, score); });
      top = warp_max(top, row_lanes);
      const float shrink = rows::quick_exp2((top_[strip][half] - top) * scale_log2);
      top_[strip][half] = top;
      for_each_in_row(out_[strip], half, [shrink](float& sum, int) { sum *= shrink; });

      const float offset = -top * scale_log2;
      float total = total_[strip][half] * shrink;
      for_each_in_row(scores_[strip], half, [&](float& score, int) {
        score = rows::quick_exp2(fmaf(score, scale_log2, offset));
        total += score;
      });
      total_[strip][half] = total;
    });
  }

  __device__ void add_values(const T* values) {
    values += lane() % 16 * Tiles::pitch + lane() / 16 * 8;
#pragma unroll
    for (int key = 0; key < Tiles::keys; key += 16) {
      // Two accumulators side by side lie in the lanes just as a left operand does.
      Fragment a[strips];
      for_each_row([&](int strip, int half) {
#pragma unroll
        for (int side = 0; side < 2; ++side) {
          const Accumulator& weights = scores_[strip][key / 8 + side];
          a[strip].words[2 * side + half] = rows::round_pair<T>(weights[2 * half], weights[2 * half + 1]);
        }
      });
#pragma unroll
      for (int column = 0; column < Tiles::head_size; column += 16) {
        multiply_add_strips(out_, column, a, load_fragment_transposed(values + key * Tiles::pitch + column));
      }
    }
  }

  /// Puts the warp's rows of the output into shared memory.
  __device__ void finish(T* out) {
    for_each_row([&](int strip, int half) {
      const float share = 1 / warp_sum(total_[strip][half], row_lanes);
      T* row = out + query(strip, half) * Tiles::pitch + first_column();
#pragma unroll
      for (int column = 0; column < Tiles::head_size; column += 8) {
        const Accumulator& sums = out_[strip][column / 8];
        *reinterpret_cast<std::uint32_t*>(row + column) =
            rows::round_pair<T>(sums[2 * half] * share, sums[2 * half + 1] * share);
      }
    });
  }

 private:
  static constexpr int strips = Tiles::strips;
  static constexpr int row_lanes = 4;  ///< that share a row

  __device__ static int lane() { return threadIdx.x % warp_threads; }
  __device__ static int query(int strip, int half) { return 16 * strip + 8 * half + lane() / 4; }
  __device__ static int first_column() { return 2 * (lane() % 4); }

  /// A lane has a part in two rows of each strip.
  template <class Function>
  __device__ static void for_each_row(Function function) {
#pragma unroll
    for (int i = 0; i < 2 * strips; ++i) function(i / 2, i % 2);
  }

  /// Calls `function(element, column)`, where columns count from first_column().
  template <int count, class Function>
  __device__ static void for_each_in_row(Accumulator (&strip)[count], int half, Function function) {
#pragma unroll
    for (int i = 0; i < 2 * count; ++i) function(strip[i / 2][2 * half + i % 2], i / 2 * 8 + i % 2);
  }

  /// Adds to the 16 columns from `column` on. One load of b serves all strips.
  template <int count>
  __device__ static void multiply_add_strips(Accumulator (&sums)[strips][count], int column,
                                             const Fragment (&a)[strips], const Fragment& b) {
#pragma unroll
    for (int i = 0; i < 2 * strips; ++i) multiply_add<T>(sums[i / 2][column / 8 + i % 2], a[i / 2], b, i % 2);
  }

  Accumulator scores_[strips][Tiles::keys / 8];
  Accumulator out_[strips][Tiles::head_size / 8] = {};
  float top_[strips][2];
  float total_[strips][2] = {};  ///< of this lane's weights alone
};

}  // namespace opgate::kernels::attention
