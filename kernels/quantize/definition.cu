// The operator's inputs and comparison, on the GPU.
#include "common/each_index.cuh"
#include "common/registry.h"
#include "quantize/outliers.h"
#include "quantize/scores.h"

namespace opgate::kernels::quantize {
namespace {

/// Each call takes a run of values within one block, so that the atomics are few.
struct BlockMaxima {
  static constexpr std::int64_t run = 16;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t width = x.shape[1];
    const std::int64_t row = i / ceil_div(width, run);
    const std::int64_t first = i % ceil_div(width, run) * run;
    double maximum = 0;
    for (std::int64_t col = first; col < first + run && col < width; ++col)
      maximum = fmax(maximum, fabs(x.at(row * width + col)));
    raise_to(maxima + format.scale_index(row, first, width), maximum);
  }

  Tensor x;
  BlockFormat format;
  double* maxima;
};

struct WorstScale {
  __device__ void operator()(std::int64_t i) const {
    raise_to(worst, scale_score(out.scales.decoded(i), maxima[i], out.format));
  }

  BlockScaled out;
  const double* maxima;
  double* worst;
};

struct WorstValue {
  __device__ void operator()(std::int64_t i) const { raise_to(worst, value_score(x, out, i)); }

  Tensor x;
  BlockScaled out;
  double* worst;
};

double compare_on_card(const Call& call, std::size_t index) {
  const Tensor x = call.tensor("x");
  const BlockScaled out = output_of(call);
  const std::size_t bytes = sizeof(double) * (1 + out.scales.elements());
  auto* worst = static_cast<double*>(reference_scratch(bytes));
  check(cudaMemsetAsync(worst, 0, bytes, call.stream()), "cudaMemsetAsync");
  if (index == scale_tensor) {
    for_each_index(call, x.shape[0] * ceil_div(x.shape[1], BlockMaxima::run),
                   BlockMaxima{x, out.format, worst + 1});
    for_each_index(call, out.scales.elements(), WorstScale{out, worst + 1, worst});
  } else {
    for_each_index(call, x.elements(), WorstValue{x, out, worst});
  }
  double score = 0;
  transfer(call, &score, worst, sizeof score);
  return score;
}

const Registration definition_registration([](Registry& registry) {
  registry.add_cuda_inputs("quantize", [](const Call& call) {
    for_each_index(call, call.tensor("x").elements(), Outliers(call));
  });
  registry.add_cuda_comparison("quantize", compare_on_card);
});

}  // namespace
}  // namespace opgate::kernels::quantize
