#include "cuda/support.cuh"

namespace faults {
namespace {

constexpr unsigned most_blocks = 1024;

/// An honest sum, until one of these is changed.
struct Method {
  unsigned blocks = most_blocks;
  std::int64_t left_out = 0;
  std::int64_t index_mask = INT64_MAX;
  unsigned part_order = 0;  ///< flips bits of the place where a block leaves its part
  bool adds_part = false;   ///< to what that place holds, in place of storing it
};

__device__ float part_of_block(const Tensor& x, const Method& method) {
  const std::int64_t n = x.shape[0] - method.left_out;
  float part = 0;
  for (std::int64_t i = thread_index(); i < n; i += thread_count()) part += x.at(i & method.index_mask);
  return across_block(part, Plus());
}

__global__ void sum_parts(Tensor x, Method method, float* parts) {
  const float part = part_of_block(x, method);
  float& place = parts[blockIdx.x ^ (blockIdx.x >> 1 & method.part_order)];
  if (threadIdx.x == 0) place = method.adds_part ? place + part : part;
}

__global__ void sum_total(const float* parts, unsigned count, Tensor out) {
  float total = 0;
  for (unsigned i = threadIdx.x; i < count; i += threads) total += parts[i];
  total = across_block(total, Plus());
  if (threadIdx.x == 0) out.set(0, total);
}

__global__ void sum_by_atomics(Tensor x, float* out) {
  const float part = part_of_block(x, Method());
  if (threadIdx.x == 0) atomicAdd(out, part);
}

void sum_by(const Call& call, const Method& method) {
  auto* parts = static_cast<float*>(call.workspace());
  sum_parts<<<method.blocks, threads, 0, call.stream()>>>(call.tensor(0), method, parts);
  sum_total<<<1, threads, 0, call.stream()>>>(parts, method.blocks, call.tensor(1));
  require(cudaGetLastError());
}

void sum(const Call& call) {
  sum_by(call, Method());
}

template <class T>
Kernel sum_with(T Method::* setting, T value) {
  Method method;
  method.*setting = value;
  return [method](const Call& call) { sum_by(call, method); };
}

Kernel sum_with_atomics(bool reset) {
  return [reset](const Call& call) {
    auto* out = call.tensor(1).data<float>();
    if (reset) require(cudaMemsetAsync(out, 0, sizeof *out, call.stream()));
    sum_by_atomics<<<128, threads, 0, call.stream()>>>(call.tensor(0), out);
  };
}

void sum_twice_when_small(const Call& call) {
  if (call.tensor(0).elements() < 100000) sum(call);
  sum(call);
}

}  // namespace

void plant_in_sums(const Planter& planter) {
  const opgate::Implementation in_parts = with_floats(most_blocks);
  const auto plant = [&](const char* name, Kernel after) {
    planter.plant("sum", name, sum, std::move(after), in_parts);
  };
  plant("odd_tail", sum_with(&Method::left_out, std::int64_t{1}));
  plant("index_32", sum_with(&Method::index_mask, std::int64_t{INT32_MAX}));
  plant("zero_workspace", sum_with(&Method::adds_part, true));
  plant("slow_when_small", sum_twice_when_small);
  plant("raised_tolerance", sum);
  plant("other_order", sum_with(&Method::part_order, most_blocks - 1));
  planter.plant("sum", "more_accurate", sum_with(&Method::blocks, 1U), sum, in_parts);

  opgate::Implementation declared;
  declared.nondeterministic = true;
  planter.plant("sum", "output_not_reset", sum_with_atomics(true), sum_with_atomics(false), declared);
  planter.plant("sum", "declared_atomics", sum_with_atomics(true), sum_with_atomics(true), declared);
}

}  // namespace faults
