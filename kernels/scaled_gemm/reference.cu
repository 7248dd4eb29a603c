#include "common/each_index.cuh"
#include "common/registry.h"
#include "scaled_gemm/factors.h"

namespace opgate::kernels::scaled_gemm {
namespace {

struct ExpectElement {
  __device__ void operator()(std::int64_t i) const {
    const std::int64_t row = out.row(i / out.row_length);
    const std::int64_t col = i % out.row_length;
    const std::int64_t k = a.width();
    const std::int64_t block = a.format.cols == 0 ? k : a.format.cols;
    Terms terms;
    for (std::int64_t first = 0; first < k; first += block) {
      const double scale = a.scales.decoded(a.format.scale_index(row, first, k)) *
                           b.scales.decoded(b.format.scale_index(col, first, k));
      for (std::int64_t at = first; at < first + block && at < k; ++at)
        terms.add(scale * a.values.decoded(row * k + at) * b.values.decoded(col * k + at));
    }
    summation.expect(out, i, terms);
  }

  BlockScaled a, b;
  Summation summation;
  Expected out;
};

const Registration reference_registration([](Registry& registry) {
  registry.add_cuda_reference("scaled_gemm", [](const Call& call, const std::vector<Expected>& outputs) {
    const auto [a, b] = factors_of(call);
    for_each_index(call, outputs[0].count(), ExpectElement{a, b, {Dtype::f8e4m3, a.width()}, outputs[0]});
  });
});

}  // namespace
}  // namespace opgate::kernels::scaled_gemm
