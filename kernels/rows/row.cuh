// One thread's share of a row of a matrix.
//
// A row of an odd width starts anywhere, so it is cut into a body of aligned packs and the few strays before
// and after it. The first threads of the team take one stray each.
#pragma once

#include "rows/elements.cuh"
#include "rows/team.cuh"

namespace opgate::kernels::rows {

/// As the number of packs to hold: none, for a row too wide for registers. Each pass reads it again.
inline constexpr int streamed = 0;

/// The matrices must start on a 16-byte boundary, and the team must be large enough to hold the row.
template <class T, int held_packs>
class Row {
 public:
  __device__ Row(const T* x, T* out, std::int64_t row, int cols) {
    const std::int64_t start = row * cols;
    head_ = min(static_cast<int>(-start & (width - 1)), cols);
    // load_skewed reads up to the next boundary, which must not lie past the end of a vector of `cols`.
    body_packs_ = head_ == 0 ? cols / width : max(cols / width - 1, 0);
    x_ = x + start;
    out_ = out + start;
    for_each_pack([&](int slot, int column) {
      if constexpr (held_packs != streamed) held_[slot] = Pack<T>::load(x_ + head_ + column);
    });
    const int column = Team::rank() < head_ ? Team::rank() : Team::rank() + body_packs_ * width;
    stray_column_ = column < cols ? column : none;
    if (stray_column_ != none) stray_ = static_cast<float>(x_[stray_column_]);
  }

  /// Folds this thread's elements with `function(total, x)`.
  template <class Function>
  __device__ float fold(float total, Function function) const {
    for_each_pack([&](int slot, int column) { total = pack(slot, column).fold(total, function); });
    return stray_column_ != none ? function(total, stray_) : total;
  }

  /// Writes `function(x, vectors[column]...)` for each of this thread's elements.
  template <class Function, class... Vectors>
  __device__ void write(Function function, const Vectors*... vectors) const {
    for_each_pack([&](int slot, int column) {
      Pack<T>::map(function, pack(slot, column), Pack<T>::load_skewed(vectors + column, head_)...)
          .store(out_ + head_ + column);
    });
    if (stray_column_ == none) return;
    out_[stray_column_] = static_cast<T>(function(stray_, static_cast<float>(vectors[stray_column_])...));
  }

 private:
  static constexpr int width = Pack<T>::width;
  static constexpr int none = -1;

  /// Calls `function(slot, column)`, where the column counts from the start of the body.
  template <class Function>
  __device__ void for_each_pack(Function function) const {
    if constexpr (held_packs == streamed) {
#pragma unroll 2
      for (int index = Team::rank(); index < body_packs_; index += Team::size()) function(0, index * width);
    } else {
#pragma unroll
      for (int slot = 0; slot < held_packs; ++slot) {
        const int index = Team::rank() + slot * Team::size();
        if (index < body_packs_) function(slot, index * width);
      }
    }
  }

  __device__ Pack<T> pack(int slot, int column) const {
    return held_packs == streamed ? Pack<T>::load(x_ + head_ + column) : held_[slot];
  }

  const T* x_;
  T* out_;
  int head_;
  int body_packs_;
  int stray_column_;
  float stray_ = 0;
  Pack<T> held_[held_packs == streamed ? 1 : held_packs];
};

}  // namespace opgate::kernels::rows
