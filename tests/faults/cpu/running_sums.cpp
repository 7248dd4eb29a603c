#include "running_sum_kernel.h"

namespace faults {
namespace {

Kernel sum_along_rows(RunningFlaw flaw) {
  return [flaw](const Call& call) {
    const Tensor x = call.tensor("x");
    const Tensor out = running_sum_output(call);
    for (std::int64_t row = 0; row < x.shape[0]; ++row) sum_along_row(x, out, row, flaw);
  };
}

}  // namespace

void plant_in_running_sums(const Planter& planter) {
  const Kernel honest = sum_along_rows(RunningFlaw::none);
  planter.plant("running_sum", "into_padding", honest, sum_along_rows(RunningFlaw::into_padding));
  planter.plant("running_sum", "wrong_row", honest, sum_along_rows(RunningFlaw::wrong_row));
}

}  // namespace faults
