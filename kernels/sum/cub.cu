// sum through CUB.
#include <cub/device/device_reduce.cuh>
#include <cub/version.cuh>

#include "common/packs.cuh"
#include "common/registry.h"

namespace opgate::kernels::sum {

/// CUB accumulates in the type that this returns, so 16-bit values are summed in f32.
struct AddAsFloats {
  template <class A, class B>
  __host__ __device__ float operator()(A a, B b) const {
    return static_cast<float>(a) + static_cast<float>(b);
  }
};

namespace {

/// Far more than CUB asks for, which is a few bytes for each block that the card can hold.
constexpr std::size_t workspace_bytes = std::size_t{1} << 20;

template <class T>
Prepared prepare(const Call& call) {
  return runs(
      [x = call.tensor("x"), out = call.tensor("out"), workspace = call.workspace(), stream = call.stream()] {
        std::size_t bytes = workspace_bytes;
        if constexpr (std::is_same_v<T, float>) {
          check(cub::DeviceReduce::Sum(workspace, bytes, x.data<T>(), out.data<T>(), x.elements(), stream),
                "cub::DeviceReduce");
        } else {
          check(cub::DeviceReduce::Reduce(workspace, bytes, x.data<T>(), out.data<T>(), x.elements(),
                                          AddAsFloats(), 0.0F, stream),
                "cub::DeviceReduce");
        }
      });
}

Prepared set_up(const Call& call) {
  return with_element_type(call.problem().dtype(),
                           [&](auto element) { return prepare<decltype(element)>(call); });
}

const Registration registration([](Registry& registry) {
  Implementation library = in_f32(implementation("sum", "cub", Device::cuda, set_up));
  library.workspace = [](const Problem&) { return workspace_bytes; };
  library.library = true;
  registry.add(library);
  registry.add_library("cub", std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) +
                                  "." + std::to_string(CUB_SUBMINOR_VERSION));
});

}  // namespace
}  // namespace opgate::kernels::sum
