#include "common/element_type.cuh"
#include "moe/cuda_dispatch.h"
#include "rows/team.cuh"

namespace opgate::kernels::moe {

constexpr int threads = 256;

/// A warp for each token. Of equal logits the first wins.
__global__ void route_tokens(const Dispatch given, const float* all_logits) {
  const float* logits = all_logits + blockIdx.x * given.experts;
  const std::int64_t first = blockIdx.x * given.top_k;
  float last_logit = INFINITY;
  int last = -1;
  float top = 0;
  float total = 0;
  for (int choice = 0; choice < given.top_k; ++choice) {
    float logit = -INFINITY;
    int expert = static_cast<int>(given.experts) - 1;
    for (int other = static_cast<int>(given.experts - 1 - threadIdx.x); other >= 0; other -= warp_threads) {
      const bool is_left = logits[other] < last_logit || (logits[other] == last_logit && other > last);
      if (is_left && logits[other] >= logit) logit = logits[other], expert = other;
    }
    last_logit = rows::Team::max(logit);
    last = warp_reduce(logit == last_logit ? expert : INT32_MAX, [](int a, int b) { return min(a, b); });
    if (choice == 0) top = last_logit;
    total += expf(last_logit - top);
    if (threadIdx.x == 0) given.chosen[first + choice] = last;
  }
  __syncwarp();
  for (std::int64_t i = first + threadIdx.x; i < first + given.top_k; i += warp_threads)
    given.weights[i] = expf(logits[given.chosen[i]] - top) / total;
}

/// A block for each expert. Routes keep their order, so that every call gives the same bits.
__global__ void place_routes(const Dispatch given) {
  const int expert = blockIdx.x;
  const std::int64_t routes = given.tokens * given.top_k;
  const std::int64_t start = min(threadIdx.x * ceil_div(routes, blockDim.x), routes);
  const std::int64_t end = min(start + ceil_div(routes, blockDim.x), routes);
  int earlier = 0;
  int own = 0;
  for (std::int64_t i = start; i < end; ++i) {
    earlier += given.chosen[i] < expert ? 1 : 0;
    own += given.chosen[i] == expert ? 1 : 0;
  }
  int place = rows::Team::sum(earlier) + rows::Team::sum_before(own);
  for (std::int64_t i = start; i < end; ++i) {
    if (given.chosen[i] == expert) given.places[i] = place++;
  }
  own = rows::Team::sum(own);
  if (threadIdx.x == 0) given.counts[expert] = own;
}

template <class T>
__global__ void gather_rows(const Dispatch given, const T* __restrict__ x) {
  T* __restrict__ row = static_cast<T*>(given.rows) + given.places[blockIdx.x] * given.hidden;
  x += blockIdx.x / given.top_k * given.hidden;
#pragma unroll 8
  for (std::int64_t i = threadIdx.x; i < given.hidden; i += threads) row[i] = x[i];
}

template <class T>
__global__ void activate_rows(const Dispatch given) {
  const T* gate = static_cast<const T*>(given.projected) + 2 * given.inner * blockIdx.x;
  T* activated = static_cast<T*>(given.activated) + given.inner * blockIdx.x;
  for (std::int64_t i = blockIdx.y * threads + threadIdx.x; i < given.inner; i += gridDim.y * threads) {
    const float value = gate[i];
    activated[i] = static_cast<T>(value / (1 + expf(-value)) * static_cast<float>(gate[given.inner + i]));
  }
}

template <class T>
__global__ void combine_rows(const Dispatch given, T* __restrict__ out) {
  const std::int64_t first = blockIdx.x * given.top_k;
  for (std::int64_t i = blockIdx.y * threads + threadIdx.x; i < given.hidden; i += gridDim.y * threads) {
    float sum = 0;
#pragma unroll 4
    for (std::int64_t route = first; route < first + given.top_k; ++route)
      sum += given.weights[route] *
             static_cast<float>(static_cast<const T*>(given.rows)[given.places[route] * given.hidden + i]);
    out[blockIdx.x * given.hidden + i] = static_cast<T>(sum);
  }
}

namespace {

dim3 grid_over(std::int64_t rows, std::int64_t width) {
  return {static_cast<unsigned>(rows),
          static_cast<unsigned>(std::min<std::int64_t>(ceil_div(width, 2 * threads), 64))};
}

}  // namespace

Dispatch::Dispatch(const Problem& problem)
    : dtype(problem.dtype()),
      tokens(problem.integer("tokens")),
      hidden(problem.integer("hidden")),
      inner(problem.integer("inner")),
      experts(problem.integer("experts")),
      top_k(problem.integer("top_k")) {
  if (std::max({tokens * top_k, hidden, 2 * inner, experts}) > INT32_MAX)
    throw Unsupported("its sizes must fit 32 bits");
}

std::size_t Dispatch::place_at(void* memory) {
  constexpr std::int64_t alignment = 256;
  std::size_t bytes = 0;
  const auto take = [&](auto*& buffer, std::int64_t size) {
    buffer = reinterpret_cast<std::remove_reference_t<decltype(buffer)>>(
        reinterpret_cast<std::uintptr_t>(memory) + bytes);
    bytes += ceil_div(size, alignment) * alignment;
  };
  const std::int64_t routes = tokens * top_k;
  take(chosen, 4 * routes);
  take(weights, 4 * routes);
  take(places, 4 * routes);
  take(counts, 4 * experts);
  take(rows, routes * hidden * size_of(dtype));
  take(projected, routes * 2 * inner * size_of(dtype));
  take(activated, routes * inner * size_of(dtype));
  return bytes;
}

void Dispatch::queue_gathering(const Call& call) const {
  if (tokens > 0)
    route_tokens<<<tokens, warp_threads, 0, call.stream()>>>(*this, call.tensor("logits").data<float>());
  place_routes<<<experts, 1024, 0, call.stream()>>>(*this);
  with_element_type(dtype, [&](auto element) {
    if (tokens > 0)
      gather_rows<<<tokens * top_k, threads, 0, call.stream()>>>(*this,
                                                                 call.tensor("x").data<decltype(element)>());
  });
  check_launch("route_tokens");
}

void Dispatch::queue_activation(const Call& call) const {
  with_element_type(dtype, [&](auto element) {
    activate_rows<decltype(element)><<<grid_over(tokens * top_k, inner), threads, 0, call.stream()>>>(*this);
  });
  check_launch("activate_rows");
}

void Dispatch::queue_combining(const Call& call) const {
  with_element_type(dtype, [&](auto element) {
    combine_rows<<<grid_over(tokens, hidden), threads, 0, call.stream()>>>(
        *this, call.tensor("out").data<decltype(element)>());
  });
  check_launch("combine_rows");
}

}  // namespace opgate::kernels::moe
