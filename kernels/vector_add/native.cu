// vector_add with 16-byte accesses, and its reference on a GPU.
#include "common/config.h"
#include "common/packs.cuh"
#include "common/registry.h"
#include "vector_add/reference.h"

namespace opgate::kernels::vector_add {

template <class T>
__device__ T plus(T a, T b) {
  return static_cast<T>(static_cast<float>(a) + static_cast<float>(b));
}

template <class T>
__device__ Pack<T> plus(Pack<T> total, const Pack<T> more) {
  for (int j = 0; j < Pack<T>::size; ++j) total.values[j] = plus(total.values[j], more.values[j]);
  return total;
}

/// The common case, in as few instructions as can be: after a flush they come from memory too.
template <class T>
__global__ void add_whole_packs(const Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b,
                                Pack<T>* __restrict__ out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = plus(a[i], b[i]);
}

/// A thread for each pack. All three arrays are equally far from a 16-byte boundary.
template <class T>
__global__ void add_packs(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ out,
                          PackedRange<T> range) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < range.packs) {
    reinterpret_cast<Pack<T>*>(out + range.head)[i] =
        plus(reinterpret_cast<const Pack<T>*>(a + range.head)[i],
             reinterpret_cast<const Pack<T>*>(b + range.head)[i]);
  }
  if (i < range.loose) {
    const std::int64_t element = range.loose_element(static_cast<int>(i));
    out[element] = plus(a[element], b[element]);
  }
}

__global__ void add_reference(AddReference add) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < add.expected.count()) add.compute(i);
}

namespace {

template <class T>
Prepared prepare(const Call& call) {
  const T* a = call.tensor("a").data<T>();
  const T* b = call.tensor("b").data<T>();
  T* out = call.tensor("out").data<T>();
  const PackedRange<T> range(out, call.tensor("out").elements());
  const int threads = 32 * configured(call, "warps", 8, 32);
  const auto blocks = static_cast<unsigned>(std::max<std::int64_t>(1, ceil_div(range.packs, threads)));
  if (range.loose == 0 && range.packs % threads == 0 && range.packs <= UINT32_MAX) {
    return runs([=, stream = call.stream()] {
      add_whole_packs<<<blocks, threads, 0, stream>>>(reinterpret_cast<const Pack<T>*>(a),
                                                      reinterpret_cast<const Pack<T>*>(b),
                                                      reinterpret_cast<Pack<T>*>(out));
      check_launch("add_whole_packs");
    });
  }
  return runs([=, stream = call.stream()] {
    add_packs<<<blocks, threads, 0, stream>>>(a, b, out, range);
    check_launch("add_packs");
  });
}

Prepared set_up(const Call& call) {
  return with_element_type(call.problem().dtype(),
                           [&](auto element) { return prepare<decltype(element)>(call); });
}

void reference_cuda(const Call& call, const std::vector<Expected>& outputs) {
  constexpr int threads = 256;
  const auto blocks = static_cast<unsigned>(ceil_div(outputs[0].count(), threads));
  add_reference<<<blocks, threads, 0, call.stream()>>>(AddReference(call, outputs[0]));
  check_launch("add_reference");
}

const Registration registration([](Registry& registry) {
  Implementation native = in_f32(implementation("vector_add", "native", Device::cuda, set_up));
  native.candidates = [](const Call&) { return configs_of("warps", {2, 4, 8, 16, 32}); };
  registry.add(native);
  registry.add_cuda_reference("vector_add", reference_cuda);
});

}  // namespace
}  // namespace opgate::kernels::vector_add
