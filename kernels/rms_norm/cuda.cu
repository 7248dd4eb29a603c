#include "rms_norm/reference.h"
#include "rows/launch.cuh"
#include "rows/reference.cuh"

namespace opgate::kernels::rms_norm {

template <class T>
struct Formula {
  const T* weight;
  float per_column;  ///< 1 / cols
  float eps;

  template <class Row>
  __device__ void operator()(const Row& row) const {
    const float squares = rows::Team::sum(row.fold(0, [](float sum, float x) { return sum + x * x; }));
    const float scale = rsqrtf(squares * per_column + eps);
    row.write([scale](float x, float w) { return x * scale * w; }, weight);
  }
};

namespace {

Prepared set_up_fused(const Call& call) {
  return with_element_type(call.problem().dtype(), [&](auto element) {
    using T = decltype(element);
    const Formula<T> formula{call.tensor("weight").data<T>(), 1.0F / call.problem().integer("cols"),
                             static_cast<float>(call.problem().number("eps"))};
    return rows::launch_rows<T>(call, formula);
  });
}

const Registration registration([](Registry& registry) {
  registry.add(in_f32(implementation("rms_norm", "fused", Device::cuda, set_up_fused)));
  registry.add_cuda_reference("rms_norm", rows::cuda_reference<RowReference>);
});

}  // namespace
}  // namespace opgate::kernels::rms_norm
