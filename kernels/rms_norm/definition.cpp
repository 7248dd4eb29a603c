// rms_norm(x, weight, out): out = x / sqrt(mean(x²) + eps) * weight, for each row.
#include "common/registry.h"
#include "rms_norm/reference.h"
#include "rows/matrix.h"

namespace opgate::kernels::rms_norm {
namespace {

void describe(const Problem& problem, Plan& plan) {
  rows::plan_norm_inputs(problem, plan);
  rows::plan_output(problem, plan, rows::norm_sum_error(problem));
}

const Registration registration([](Registry& registry) {
  Operator definition = rows::norm_operator("rms_norm");
  definition.describe = describe;
  definition.reference = rows::host_reference<RowReference>;
  registry.add(definition);
});

}  // namespace
}  // namespace opgate::kernels::rms_norm
