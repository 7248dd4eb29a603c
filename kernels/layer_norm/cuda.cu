#include "layer_norm/reference.h"
#include "rows/launch.cuh"
#include "rows/reference.cuh"

namespace opgate::kernels::layer_norm {

template <class T>
struct Formula {
  const T* weight;
  const T* bias;
  float per_column;  ///< 1 / cols
  float eps;

  template <class Row>
  __device__ void operator()(const Row& row) const {
    using rows::Team;
    const float mean = per_column * Team::sum(row.fold(0, [](float sum, float x) { return sum + x; }));
    const float squares =
        Team::sum(row.fold(0, [mean](float sum, float x) { return sum + (x - mean) * (x - mean); }));
    const float scale = rsqrtf(squares * per_column + eps);
    row.write([&](float x, float w, float b) { return (x - mean) * scale * w + b; }, weight, bias);
  }
};

namespace {

Prepared set_up_fused(const Call& call) {
  return with_element_type(call.problem().dtype(), [&](auto element) {
    using T = decltype(element);
    const Formula<T> formula{call.tensor("weight").data<T>(), call.tensor("bias").data<T>(),
                             1.0F / call.problem().integer("cols"),
                             static_cast<float>(call.problem().number("eps"))};
    return rows::launch_rows<T>(call, formula);
  });
}

const Registration registration([](Registry& registry) {
  registry.add(in_f32(implementation("layer_norm", "fused", Device::cuda, set_up_fused)));
  registry.add_cuda_reference("layer_norm", rows::cuda_reference<RowReference>);
});

}  // namespace
}  // namespace opgate::kernels::layer_norm
