// The fp64 reference on a GPU. A block takes up to 128 columns of one output row. It passes the keys in
// batches: first a few threads score each key, then each thread adds some to its column.
#include "attention/reference.h"
#include "common/cuda_support.h"
#include "common/registry.h"
#include "rows/elements.cuh"
#include "rows/team.cuh"

namespace opgate::kernels::attention {
namespace {

constexpr int block_threads = 512;
constexpr int block_columns = 128;
constexpr int batch_keys = block_threads;
/// Threads that share one key's dot product, and that share one column.
constexpr int key_sharers = 8;
constexpr int column_sharers = block_threads / block_columns;

template <class T>
__device__ double widened(T value) {
  return static_cast<std::conditional_t<sizeof(T) == 2, float, T>>(value);
}

/// Fills all batch_keys scores; those past `count` with -infinity.
template <class T>
__device__ void score_batch(const T* query, const T* keys, int count, const Shape& shape, double* scores) {
  for (int key = threadIdx.x / key_sharers; key < batch_keys; key += block_threads / key_sharers) {
    double dot = 0;
    for (int i = threadIdx.x % key_sharers; key < count && i < shape.head_size; i += key_sharers) {
      dot += widened(query[i]) * widened(keys[key * shape.head_size + i]);
    }
    for (int distance = 1; distance < key_sharers; distance *= 2) {
      dot += __shfl_xor_sync(whole_warp, dot, distance);
    }
    if (threadIdx.x % key_sharers == 0) scores[key] = key < count ? dot * shape.scale : -INFINITY;
  }
  __syncthreads();
}

template <class T>
__global__ void __launch_bounds__(block_threads)
    attention_reference(const T* q, const T* k, const T* v, Shape shape, Expectation expectation,
                        Expected out) {
  __shared__ double weights[batch_keys];
  __shared__ double parts[3][block_threads];
  const std::int64_t head = out.row(blockIdx.x) / shape.seq;
  const int query = out.row(blockIdx.x) % shape.seq;
  const int column = blockIdx.y * block_columns + threadIdx.x % block_columns;

  double top = -INFINITY;
  double total = 0;
  Terms terms;
  for (int first = 0; first < shape.keys_for(query); first += batch_keys) {
    const int count = min(batch_keys, shape.keys_for(query) - first);
    score_batch(q + shape.start(head, query), k + shape.start(head, first), count, shape, weights);
    const double new_top = fmax(top, rows::Team::max(weights[threadIdx.x]));
    const double shrink = exp(top - new_top);
    top = new_top;
    weights[threadIdx.x] = exp(weights[threadIdx.x] - top);
    total = total * shrink + rows::Team::sum(weights[threadIdx.x]);
    terms = {terms.sum * shrink, terms.abs_sum * shrink, terms.square_sum * shrink * shrink};
    if (column < shape.head_size) {
      const T* values = v + shape.start(head, first) + column;
#pragma unroll 8
      for (int key = threadIdx.x / block_columns; key < count; key += column_sharers) {
        terms.add(weights[key] * widened(values[key * shape.head_size]));
      }
    }
    __syncthreads();
  }

  parts[0][threadIdx.x] = terms.sum;
  parts[1][threadIdx.x] = terms.abs_sum;
  parts[2][threadIdx.x] = terms.square_sum;
  __syncthreads();
  if (threadIdx.x >= block_columns || column >= shape.head_size) return;
  for (int other = threadIdx.x + block_columns; other < block_threads; other += block_columns) {
    terms.add(Terms{parts[0][other], parts[1][other], parts[2][other]});
  }
  expectation.write(out, blockIdx.x * out.row_length + column, terms, total);
}

void cuda_reference(const Call& call, const std::vector<Expected>& outputs) {
  const Shape shape(call.problem());
  const Expected& out = outputs.at(0);
  const dim3 grid(out.row_count, ceil_div(shape.head_size, block_columns));
  const auto launch = [&](auto element) {
    using T = decltype(element);
    attention_reference<T><<<grid, block_threads, 0, call.stream()>>>(
        call.tensor("q").data<T>(), call.tensor("k").data<T>(), call.tensor("v").data<T>(), shape,
        Expectation(call.problem()), out);
  };
  if (call.problem().dtype() == Dtype::f64) {
    launch(double{});
  } else {
    with_element_type(call.problem().dtype(), launch);
  }
  check_launch("attention_reference");
}

const Registration reference_registration([](Registry& registry) {
  registry.add_cuda_reference("attention", cuda_reference);
});

}  // namespace
}  // namespace opgate::kernels::attention
