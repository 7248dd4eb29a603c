#include "common/limits.h"

#include <limits>

namespace opgate::kernels {
namespace {

/// The root mean square of one rounding's relative error, in unit roundoffs. An honest f16 GEMM shows it.
constexpr double typical_rounding = 0.43;

double smallest_step(Dtype dtype) {
  if (dtype == Dtype::f16) return 0x1p-24;
  return dtype == Dtype::f64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
}

/// The mean of a sum of `count` terms plus eight of its σ, where each factor lies within shift ± size.
double likely_largest_sum(double size, double shift, std::int64_t count, int factors) {
  const double mean = std::pow(shift, factors);
  const double variance = std::pow(shift * shift + size * size / 3, factors) - mean * mean;
  const auto terms = static_cast<double>(count);
  return terms * mean + 8 * std::sqrt(terms * variance);
}

}  // namespace

std::int64_t positive(const Problem& problem, std::string_view name) {
  const std::int64_t value = problem.integer(name);
  if (value >= 1) return value;
  throw std::invalid_argument(std::string(name) + " must be at least 1, not " + std::to_string(value));
}

std::int64_t within(const Problem& problem, std::string_view name, std::int64_t least, std::int64_t most) {
  const std::int64_t value = problem.integer(name);
  if (value >= least && value <= most) return value;
  throw std::invalid_argument(std::string(name) + " must be from " + std::to_string(least) + " to " +
                              std::to_string(most) + ", not " + std::to_string(value));
}

std::int64_t misalignment(const Problem& problem) {
  return within(problem, "offset", 0, 255);
}

Summation::Summation(Dtype input_dtype, std::int64_t count)
    : dtype(input_dtype),
      output_dtype(size_of(dtype) == 1 ? Dtype::bf16 : dtype),
      u_accumulator(unit_roundoff(dtype == Dtype::f64 ? Dtype::f64 : Dtype::f32)),
      u_output(unit_roundoff(output_dtype)),
      underflow(smallest_step(output_dtype)),
      root_count(std::sqrt(static_cast<double>(count))) {}

void Summation::limit(TensorSpec& output) const {
  // tf32 rounds both factors of every term, and some kernels cut them short instead, which costs 1.5
  // roundoffs.
  const bool rounds_factors = dtype == Dtype::tf32;
  output.bounded().rel_l2_limit((rounds_factors ? 2.5 : 1.5) * u_output +
                                (4 + 2 * root_count) * u_accumulator);

  // A plain loop rounds a total that grows as the root of the terms so far.
  const double loop = typical_rounding * u_accumulator * root_count / std::sqrt(2.0);
  const double last = typical_rounding * u_output * (rounds_factors ? std::sqrt(2.0) : 1);
  output.drift_floor(1.5 * std::hypot(loop, last));
}

double exact_sign_count(Dtype output) {
  return std::min(1000.0, 0.75 / unit_roundoff(output));
}

void fill_to_fit(TensorSpec& input, const Problem& problem, std::int64_t count, int factors) {
  constexpr double f16_room = 60000;
  double size = 10;
  double shift = problem.inputs() == "shifted" ? 100 : 0;
  while (problem.dtype() == Dtype::f16 && likely_largest_sum(size, shift, count, factors) > f16_room) {
    size /= 2;
    shift /= 2;
  }
  input.range(size, shift);
}

}  // namespace opgate::kernels
