#include "attention/cuda.h"

#include "common/registry.h"

namespace opgate::kernels::attention {
namespace {

Prepared set_up_auto(const Call& call) {
  return can_fuse(call.problem()) ? set_up_fused(call) : set_up_unfused(call);
}

const Registration cuda_registration([](Registry& registry) {
  Implementation fused = implementation("attention", "fused", Device::cuda, set_up_fused);
  fused.dtypes = {Dtype::f16, Dtype::bf16};
  registry.add(fused);

  Implementation unfused = implementation("attention", "unfused", Device::cuda, set_up_unfused);
  unfused.workspace = unfused_workspace;
  unfused.library = true;
  registry.add(in_f32(unfused));

  Implementation chosen = implementation("attention", "auto", Device::cuda, set_up_auto);
  chosen.workspace = [](const Problem& problem) {
    return can_fuse(problem) ? 0 : unfused_workspace(problem);
  };
  registry.add(in_f32(chosen));
});

}  // namespace
}  // namespace opgate::kernels::attention
