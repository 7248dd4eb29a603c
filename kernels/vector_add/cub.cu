// vector_add through CUB.
#include <cub/version.cuh>
#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#endif

#include "common/packs.cuh"
#include "common/registry.h"

namespace opgate::kernels::vector_add {
namespace {

template <class T>
Prepared prepare([[maybe_unused]] const Call& call) {
#if CUB_VERSION >= 200800
  const auto inputs = cuda::std::make_tuple(call.tensor("a").data<T>(), call.tensor("b").data<T>());
  return runs([inputs, out = call.tensor("out"), stream = call.stream()] {
    check(
        cub::DeviceTransform::Transform(inputs, out.data<T>(), out.elements(), cuda::std::plus<T>(), stream),
        "cub::DeviceTransform");
  });
#else
  throw Unsupported("cub::DeviceTransform needs CUB 2.8, which comes with CUDA 12.9");
#endif
}

Prepared set_up(const Call& call) {
  return with_element_type(call.problem().dtype(),
                           [&](auto element) { return prepare<decltype(element)>(call); });
}

const Registration registration([](Registry& registry) {
  Implementation library = in_f32(implementation("vector_add", "cub", Device::cuda, set_up));
  library.library = true;
  registry.add(library);
});

}  // namespace
}  // namespace opgate::kernels::vector_add
