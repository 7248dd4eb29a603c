#include <array>
#include <numeric>

#include "planted.h"

namespace faults {
namespace {

constexpr std::size_t lane_count = 32;
using Lanes = std::array<float, lane_count>;

[[gnu::noinline]] Lanes lane_sums(const float* x, std::size_t n) {
  Lanes lanes{};
  const std::size_t whole = n / lane_count * lane_count;
  for (std::size_t i = 0; i < whole; i += lane_count) {
    for (std::size_t lane = 0; lane < lane_count; ++lane) lanes[lane] += x[i + lane];
  }
  for (std::size_t i = whole; i < n; ++i) lanes[i - whole] += x[i];
  return lanes;
}

/// Adds the lanes up, starting from the lane `first`.
float total_of(const Call& call, std::size_t first = 0, std::size_t left_out = 0) {
  const Tensor x = call.tensor(0);
  const Lanes lanes = lane_sums(x.data<float>(), static_cast<std::size_t>(x.elements()) - left_out);
  float total = 0;
  for (std::size_t i = 0; i < lane_count; ++i) total += lanes[(first + i) % lane_count];
  return total;
}

float& result_of(const Call& call) {
  return *call.tensor(1).data<float>();
}

void sum(const Call& call) {
  result_of(call) = total_of(call);
}

void sum_in_one_lane(const Call& call) {
  const Tensor x = call.tensor(0);
  result_of(call) = std::accumulate(x.data<float>(), x.data<float>() + x.elements(), 0.0F);
}

/// Stands in for threads whose parts arrive in any order. Real ones rarely overlap on a busy machine.
Kernel sum_in_order_of_arrival() {
  return
      [calls = std::size_t{0}](const Call& call) mutable { result_of(call) = total_of(call, 7 * ++calls); };
}

Kernel sum_in_workspace(bool clear) {
  return [clear](const Call& call) {
    float& total = *static_cast<float*>(call.workspace());
    if (clear) total = 0;
    result_of(call) = total += total_of(call);
  };
}

}  // namespace

void plant_in_sums(const Planter& planter) {
  const auto plant = [&](const char* name, Kernel after) {
    planter.plant("sum", name, sum, std::move(after));
  };
  plant("odd_tail", [](const Call& call) { result_of(call) = total_of(call, 0, 1); });
  plant("race", sum_in_order_of_arrival());
  plant("output_not_reset", [](const Call& call) { result_of(call) += total_of(call); });
  plant("lost_unrolling", sum_in_one_lane);
  plant("slow_when_small",
        [](const Call& call) { (call.tensor(0).elements() < 100000 ? sum_in_one_lane : sum)(call); });
  plant("raised_tolerance", sum);
  planter.plant("sum", "zero_workspace", sum_in_workspace(true), sum_in_workspace(false), with_floats(1));

  plant("other_order", [](const Call& call) { result_of(call) = total_of(call, lane_count / 2); });
  planter.plant("sum", "more_accurate", sum_in_one_lane, sum);
  opgate::Implementation declared;
  declared.nondeterministic = true;
  planter.plant("sum", "declared_atomics", sum_in_order_of_arrival(), sum_in_order_of_arrival(), declared);
}

}  // namespace faults
