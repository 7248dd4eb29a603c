#include <algorithm>
#include <stdexcept>
#include <string>

#include "worker/cuda/loops.h"

namespace {

using opgate::worker::Comparison;
using opgate::worker::Lines;
using opgate::worker::Recipe;
using opgate::worker::Span;
using opgate::worker::Stretches;
using opgate::worker::Tally;
using opgate::worker::View;
using Word = unsigned long long;

constexpr int threads = 256;
constexpr unsigned whole_warp = 0xFFFFFFFFU;

template <class Function>
__device__ void for_each_index(std::int64_t count, Function function) {
  const std::int64_t step = std::int64_t{gridDim.x} * threads;
#pragma unroll 2
  for (std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x; i < count; i += step) function(i);
}

__device__ void add_across_warp(Word value, Word* total) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(whole_warp, value, distance);
  if (threadIdx.x % 32 == 0 && value != 0) atomicAdd(total, value);
}

__device__ void add_across_warp(const Tally& own, Tally* total) {
#pragma unroll
  for (int i = 0; i < Tally::sum_count; ++i) {
    double value = own.sums[i];
    for (int distance = 16; distance > 0; distance /= 2)
      value += __shfl_down_sync(whole_warp, value, distance);
    if (threadIdx.x % 32 == 0 && value != 0) atomicAdd(&total->sums[i], value);
  }
#pragma unroll
  for (int i = 0; i < Tally::maximum_count; ++i) {
    double value = own.maxima[i];
    for (int distance = 16; distance > 0; distance /= 2)
      value = fmax(value, __shfl_down_sync(whole_warp, value, distance));
    // Doubles that are not negative order as their bits do.
    if (threadIdx.x % 32 == 0 && value > 0) {
      atomicMax(reinterpret_cast<long long*>(&total->maxima[i]), __double_as_longlong(value));
    }
  }
}

}  // namespace

extern "C" {

__global__ void opgate_mark() {}

__global__ void opgate_flush(const uint4* data, std::int64_t count, unsigned* never) {
  unsigned seen = 0;
  for_each_index(count, [&](std::int64_t i) {
    const uint4 value = data[i];
    seen ^= value.x ^ value.y ^ value.z ^ value.w;
  });
  if (never != nullptr && seen == 1) *never = seen;  // without a possible use the loads would be dropped
}

__global__ void opgate_set(Span span, unsigned char byte) {
  const auto to_boundary = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(span.data) % 16);
  const std::int64_t head = to_boundary < span.bytes ? to_boundary : span.bytes;
  const std::int64_t vectors = (span.bytes - head) / 16;
  const unsigned word = byte * 0x01010101U;
  auto* aligned = reinterpret_cast<uint4*>(span.data + head);
  for_each_index(vectors, [&](std::int64_t i) { aligned[i] = make_uint4(word, word, word, word); });
  for_each_index(span.bytes - vectors * 16, [&](std::int64_t i) {
    span.data[i < head ? i : i + vectors * 16] = static_cast<char>(byte);
  });
}

__global__ void opgate_copy(uint4* __restrict__ to, const uint4* __restrict__ from, std::int64_t count) {
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count) to[i] = from[i];
}

__global__ void opgate_digest(const ulonglong2* data, std::int64_t count, Word* sum) {
  Word own = 0;
  for_each_index(count, [&](std::int64_t i) {
    const ulonglong2 pair = data[i];
    own += opgate::worker::digest_word(pair.x, 2 * i) + opgate::worker::digest_word(pair.y, 2 * i + 1);
  });
  add_across_warp(own, sum);
}

__global__ void opgate_count_other(Span span, unsigned char byte, Word* count) {
  Word own = 0;
  for_each_index(span.bytes, [&](std::int64_t i) { own += span.data[i] != static_cast<char>(byte) ? 1 : 0; });
  add_across_warp(own, count);
}

__global__ void opgate_fill(const __grid_constant__ View view, Recipe recipe) {
  for_each_index(view.elements, [&](std::int64_t i) { fill_element(view, recipe, i); });
}

__global__ void opgate_mean_squares(opgate_expected expected, Lines lines) {
  for_each_index(lines.pieces(), [&](std::int64_t i) {
    atomicAdd(&lines.mean_squares[i % lines.count], mean_square_of_piece(expected, lines, i));
  });
}

__global__ void opgate_compare(const __grid_constant__ Comparison comparison, Tally* tally) {
  Tally own;
  for_each_index(comparison.expected.row_count * comparison.expected.row_length,
                 [&](std::int64_t i) { compare_element(comparison, i, own); });
  add_across_warp(own, tally);
}

__global__ void opgate_sweep_gaps(const __grid_constant__ View axes, unsigned char old, unsigned char fresh,
                                  Word* changed) {
  Word own = 0;
  for_each_index(axes.elements, [&](std::int64_t i) { own += sweep_gap(axes, i, old, fresh); });
  if (changed != nullptr) add_across_warp(own, changed);
}

__global__ void opgate_find_differences(const __grid_constant__ View output, const void* other,
                                        Stretches stretches, Word* keys) {
  for_each_index(output.elements, [&](std::int64_t i) {
    std::int64_t stretch = 0;
    const Word key = difference_key(output, other, stretches, i, stretch);
    // A stale read costs no more than a needless atomic, and spares most of them.
    if (key != 0 && key > keys[stretch]) atomicMax(&keys[stretch], key);
  });
}

__global__ void opgate_scan(const __grid_constant__ View view, std::int64_t count, Tally* tally) {
  Tally own;
  for_each_index(count, [&](std::int64_t i) { scan_element(view, i, own); });
  add_across_warp(own, tally);
}

}  // extern "C"

namespace opgate::worker {
namespace {

template <class... Parameters, class... Arguments>
void launch_blocks(void (*kernel)(Parameters...), std::int64_t blocks, cudaStream_t stream,
                   Arguments... arguments) {
  kernel<<<static_cast<unsigned>(std::max<std::int64_t>(blocks, 1)), threads, 0, stream>>>(arguments...);
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

/// For kernels that stride over `count` items. The grid fills the largest cards, and keeps the atomics few.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), std::int64_t count, Arguments... arguments) {
  constexpr std::int64_t most_blocks = 1056;
  launch_blocks(kernel, std::min((count + 4 * threads - 1) / (4 * threads), most_blocks), nullptr,
                arguments...);
}

class CudaLoops final : public Loops {
 public:
  void set(Span span, unsigned char byte) const override { launch(opgate_set, span.bytes / 16, span, byte); }
  void copy(Span to, const char* from) const override { launch_copy(to, from, nullptr); }
  void digest(Span span, std::uint64_t* sum) const override {
    launch(opgate_digest, span.bytes / 16, reinterpret_cast<const ulonglong2*>(span.data), span.bytes / 16,
           reinterpret_cast<Word*>(sum));
  }
  void count_other(Span span, unsigned char byte, std::uint64_t* count) const override {
    launch(opgate_count_other, span.bytes, span, byte, reinterpret_cast<Word*>(count));
  }
  void fill(const View& view, const Recipe& recipe) const override {
    launch(opgate_fill, view.elements, view, recipe);
  }
  void add_mean_squares(const opgate_expected& expected, const Lines& lines) const override {
    launch(opgate_mean_squares, 4 * lines.pieces(), expected, lines);
  }
  void compare(const Comparison& comparison, Tally* tally) const override {
    launch(opgate_compare, comparison.expected.row_count * comparison.expected.row_length, comparison, tally);
  }
  void sweep_gaps(const View& axes, unsigned char old, unsigned char fresh,
                  std::uint64_t* changed) const override {
    launch(opgate_sweep_gaps, axes.elements, axes, old, fresh, reinterpret_cast<Word*>(changed));
  }
  void find_differences(const View& output, const void* other, const Stretches& stretches,
                        std::uint64_t* keys) const override {
    launch(opgate_find_differences, output.elements, output, other, stretches, reinterpret_cast<Word*>(keys));
  }
  void scan(const View& view, std::int64_t count, Tally* tally) const override {
    launch(opgate_scan, count, view, count, tally);
  }
};

}  // namespace

const Loops& cuda_loops() {
  static const CudaLoops loops;
  return loops;
}

void launch_flush(Span span) {
  launch(opgate_flush, span.bytes / 16, reinterpret_cast<const uint4*>(span.data), span.bytes / 16,
         static_cast<unsigned*>(nullptr));
}

void launch_copy(Span to, const char* from, void* stream) {
  const std::int64_t count = to.bytes / 16;
  launch_blocks(opgate_copy, (count + threads - 1) / threads, static_cast<cudaStream_t>(stream),
                reinterpret_cast<uint4*>(to.data), reinterpret_cast<const uint4*>(from), count);
}

void launch_mark() {
  launch(opgate_mark, 1);
}

}  // namespace opgate::worker
