#include "rows/norm.h"

#include "common/limits.h"
#include "rows/accuracy.h"
#include "rows/matrix.h"

namespace opgate::kernels::rows {
namespace {

/// Nearly every square overflows f16, so a sum in f16 fails at any width.
constexpr const char* large_probe = "large";
/// The variance is near the default eps, which otherwise changes the output by less than a roundoff.
constexpr const char* small_probe = "small";

}  // namespace

Operator norm_operator(std::string name) {
  Operator definition = row_operator(std::move(name));
  definition.parameters.push_back(ParameterSpec::number("eps", 1e-5));
  return definition;
}

TensorSpec& plan_norm_inputs(const Problem& problem, Plan& plan) {
  const double eps = problem.number("eps");
  if (!std::isfinite(eps) || eps <= 0) throw std::invalid_argument("eps must be a number above 0");

  TensorSpec& x = plan.input("x", problem.dtype(), matrix_shape(problem)).range(norm_range, norm_shift);
  if (problem.inputs() == large_probe) x.uniform(-2000, 2000);
  if (problem.inputs() == small_probe) x.uniform(-0.005, 0.005);
  TensorSpec& weight = plan.input("weight", problem.dtype(), {problem.integer("cols")}).uniform(0.5, 1.5);
  if (problem.inputs() == nan_probe) {
    x.nan_in_lines(1);
    weight.nan_in_lines(0);
  }
  plan.probe(large_probe);
  plan.probe(small_probe);
  plan.probe(nan_probe);
  return x;
}

double norm_sum_error(const Problem& problem) {
  // Fitted to f32 loops of up to 131072 terms. Wide inputs have far more terms that are too small to count.
  const double lost_share = problem.inputs() == "wide" ? 1.0 / 64 : 1.0 / 1024;
  return loop_error(problem.dtype(), problem.integer("cols"), lost_share);
}

}  // namespace opgate::kernels::rows
