// The kernels that opgate watches.
#include <opgate/opgate.hpp>

__global__ void add(const float* a, const float* b, float* out, std::int64_t n) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
}

OPGATE_PROVIDER(provider) {
  provider.add("vector_add", "mine", opgate::Device::cuda, [](const opgate::Call& call) {
    if (call.problem().dtype() != opgate::Dtype::f32) throw opgate::Unsupported("it takes f32 alone");
    const std::int64_t n = call.problem().integer("n");
    add<<<(n + 255) / 256, 256, 0, call.stream()>>>(
        call.tensor("a").data<float>(), call.tensor("b").data<float>(), call.tensor("out").data<float>(), n);
    if (const cudaError_t error = cudaGetLastError()) throw std::runtime_error(cudaGetErrorString(error));
  });
}
