// The kernels that opgate watches.
#include <opgate/opgate.hpp>

static void add(const float* a, const float* b, float* out, std::int64_t n) {
  for (std::int64_t i = 0; i < n; ++i) out[i] = a[i] + b[i];
}

OPGATE_PROVIDER(provider) {
  provider.add("vector_add", "mine", opgate::Device::cpu, [](const opgate::Call& call) {
    if (call.problem().dtype() != opgate::Dtype::f32) throw opgate::Unsupported("it takes f32 alone");
    add(call.tensor("a").data<float>(), call.tensor("b").data<float>(), call.tensor("out").data<float>(),
        call.problem().integer("n"));
  });
}
