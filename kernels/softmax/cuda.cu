#include "rows/launch.cuh"
#include "rows/reference.cuh"
#include "softmax/reference.h"

namespace opgate::kernels::softmax {

struct Formula {
  template <class Row>
  __device__ void operator()(const Row& row) const {
    using rows::Team;
    const float top = Team::max(row.fold(-INFINITY, [](float most, float x) { return fmaxf(most, x); }));
    // Taking each power twice is cheaper than the registers to keep it: memory sets the pace.
    const auto weight = [top](float x) { return rows::quick_exp2((x - top) * rows::log2_e); };
    const float share = 1 / Team::sum(row.fold(0, [&](float sum, float x) { return sum + weight(x); }));
    row.write([&](float x) { return weight(x) * share; });
  }
};

namespace {

Prepared set_up_fused(const Call& call) {
  return with_element_type(call.problem().dtype(), [&](auto element) {
    return rows::launch_rows<decltype(element)>(call, Formula{});
  });
}

const Registration registration([](Registry& registry) {
  registry.add(in_f32(implementation("softmax", "fused", Device::cuda, set_up_fused)));
  registry.add_cuda_reference("softmax", rows::cuda_reference<RowReference>);
});

}  // namespace
}  // namespace opgate::kernels::softmax
