#include <cfloat>

#include "cuda/support.cuh"

namespace faults {
namespace {

unsigned blocks_of(const Addition& add, int block_size = threads) {
  return static_cast<unsigned>(add.n / 4 / block_size + 1);
}

/// `version` only changes the kernel's name.
template <int version>
__global__ void add_by_fours(Addition add) {
  const std::int64_t i = thread_index();
  if (i < add.n / 4) {
    const float4 a = reinterpret_cast<const float4*>(add.a)[i];
    const float4 b = reinterpret_cast<const float4*>(add.b)[i];
    reinterpret_cast<float4*>(add.out)[i] = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
  } else if (i == add.n / 4) {
    for (std::int64_t j = i * 4; j < add.n; ++j) add.out[j] = add.a[j] + add.b[j];
  }
}

__global__ void add_by_ones(Addition add) {
  if (const std::int64_t i = thread_index(); i < add.n) add.out[i] = add.a[i] + add.b[i];
}

/// The guard against overflow takes NaN for too large.
__global__ void add_and_saturate(Addition add) {
  if (const std::int64_t i = thread_index(); i < add.n) add.out[i] = fminf(FLT_MAX, add.a[i] + add.b[i]);
}

/// `index_mask` is the bits that the index of a load keeps.
__global__ void add_any_dtype(Tensor a, Tensor b, Tensor out, std::int64_t index_mask) {
  for (std::int64_t i = thread_index(); i < out.shape[0]; i += thread_count()) {
    out.set(i, a.at(i & index_mask) + b.at(i & index_mask));
  }
}

/// To the gate it is endless. It does end, so that it cannot outlive a test on a card that others use.
__global__ void loop_for_seconds() {
  constexpr long long cycles = 6'000'000'000;
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

template <int version = 1>
void launch(const Addition& add, cudaStream_t stream, int block_size = threads) {
  add_by_fours<version><<<blocks_of(add, block_size), block_size, 0, stream>>>(add);
  require(cudaGetLastError());
}

/// An addition that is set up wrongly.
Kernel add_after(void (*spoil)(Addition&)) {
  return [spoil](const Call& call) {
    Addition add(call);
    spoil(add);
    launch(add, call.stream());
  };
}

void add_one_by_one(const Call& call) {
  const Addition add(call);
  add_by_ones<<<4 * blocks_of(add), threads, 0, call.stream()>>>(add);
}

Kernel add_with_index(std::int64_t mask) {
  return [mask](const Call& call) {
    add_any_dtype<<<8192, threads, 0, call.stream()>>>(call.tensor(0), call.tensor(1), call.tensor(2), mask);
  };
}

void add_on_side_stream(const Call& call) {
  static cudaStream_t side = nullptr;
  if (side == nullptr) require(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  launch(Addition(call), side);
}

void copy(const Call& call, float* to, const float* from) {
  const auto bytes = static_cast<std::size_t>(call.tensor(2).elements()) * sizeof(float);
  require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, call.stream()));
}

void add_cached_by_pointer(const Call& call) {
  static const float* key = nullptr;
  static float* kept = nullptr;
  Addition add(call);
  float* out = add.out;
  if (key != add.a) {
    require(cudaFree(kept));
    require(cudaMalloc(&kept, static_cast<std::size_t>(add.n) * sizeof(float)));
    key = add.a;
    add.out = kept;
    launch(add, call.stream());
  }
  copy(call, out, kept);
}

void add_through_input(const Call& call) {
  Addition add(call);
  float* out = std::exchange(add.out, add.a);
  launch(add, call.stream());
  copy(call, out, add.a);
}

void add_with_too_much_shared_memory(const Call& call) {
  const Addition add(call);
  add_by_fours<1><<<blocks_of(add), threads, 1 << 20, call.stream()>>>(add);
  cudaGetLastError();  // cleared, and not looked at
}

}  // namespace

void add(const Call& call) {
  launch(Addition(call), call.stream());
}

void add_by_name(const Call& call) {
  add(call);
}

void clear_sums(const Call& call) {
  const Addition add(call);
  require(cudaMemsetAsync(add.out, 0, static_cast<std::size_t>(add.n) * sizeof(float), call.stream()));
}

void plant_in_additions(const Planter& planter) {
  const auto plant = [&](const char* name, Kernel after) {
    planter.plant("vector_add", name, add, std::move(after));
  };
  plant("odd_tail", add_after([](Addition& add) { add.n -= add.n % 4; }));
  plant("one_past_the_end", add_after([](Addition& add) { ++add.n; }));
  plant("illegal_address", add_after([](Addition& add) { add.a = nullptr; }));
  plant("out_of_memory", add_after([](Addition& add) { require(cudaMalloc(&add.a, std::size_t{1} << 50)); }));
  plant("lost_nan", [](const Call& call) {
    add_and_saturate<<<4 * blocks_of(Addition(call)), threads, 0, call.stream()>>>(Addition(call));
  });
  plant("lost_vector_loads", add_one_by_one);
  plant("side_stream", add_on_side_stream);
  plant("cached_by_pointer", add_cached_by_pointer);
  plant("failed_launch", add_with_too_much_shared_memory);
  plant("input_as_scratch", add_through_input);
  plant("endless_loop", [](const Call& call) { loop_for_seconds<<<1, 1, 0, call.stream()>>>(); });
  plant("added_wait", [](const Call& call) {
    add(call);
    require(cudaStreamSynchronize(call.stream()));
  });
  planter.plant("vector_add", "index_32", add_with_index(INT64_MAX), add_with_index(INT32_MAX));

  plant("renamed_kernel", [](const Call& call) { launch<2>(Addition(call), call.stream()); });
  plant("other_block_size", [](const Call& call) { launch(Addition(call), call.stream(), 2 * threads); });
  planter.plant("vector_add", "faster", add_one_by_one, add);
}

}  // namespace faults
