// Additions that the timing modes must treat with care.
#include <opgate/opgate.hpp>

namespace {

constexpr int threads = 256;

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

__global__ void add(const float4* a, const float4* b, float4* out, std::int64_t count) {
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count) out[i] = {a[i].x + b[i].x, a[i].y + b[i].y, a[i].z + b[i].z, a[i].w + b[i].w};
}

std::size_t bytes_of(const opgate::Call& call) {
  return sizeof(float) * static_cast<std::size_t>(call.tensor("a").elements());
}

void launch(const opgate::Call& call, void* out, cudaStream_t stream,
            cudaLaunchAttribute* attribute = nullptr) {
  const std::int64_t count = call.tensor("a").elements() / 4;
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(count / threads + 1)),
                                  dim3(threads),
                                  0,
                                  stream,
                                  attribute,
                                  attribute != nullptr ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, add, call.tensor("a").data<const float4>(),
                           call.tensor("b").data<const float4>(), static_cast<float4*>(out), count));
}

void add_plainly(const opgate::Call& call) {
  launch(call, call.tensor("out").pointer, call.stream());
}

void add_through_a_temporary(const opgate::Call& call) {
  void* sums = nullptr;
  check(cudaMallocAsync(&sums, bytes_of(call), call.stream()));
  launch(call, sums, call.stream());
  check(cudaMemcpyAsync(call.tensor("out").pointer, sums, bytes_of(call), cudaMemcpyDefault, call.stream()));
  check(cudaFreeAsync(sums, call.stream()));
}

opgate::Prepared with_own_graph(const opgate::Call& call) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t made = nullptr;
  check(cudaStreamBeginCapture(call.stream(), cudaStreamCaptureModeThreadLocal));
  add_through_a_temporary(call);
  check(cudaStreamEndCapture(call.stream(), &graph));
  check(cudaGraphInstantiateWithFlags(&made, graph, 0));
  check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> owner(made, cudaGraphExecDestroy);
  return {[call, owner] { check(cudaGraphLaunch(owner.get(), call.stream())); }, {}, {}};
}

/// It asks the L2 cache to keep both inputs.
opgate::Prepared persisting(const opgate::Call& call) {
  char* first = call.tensor("a").data<char>();
  const auto bytes = static_cast<std::size_t>(call.tensor("b").data<char>() - first) + bytes_of(call);
  int most = 0;
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxPersistingL2CacheSize, 0));
  check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, static_cast<std::size_t>(most)));
  cudaLaunchAttribute window{};
  window.id = cudaLaunchAttributeAccessPolicyWindow;
  window.val.accessPolicyWindow = {first, bytes, 1, cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
  return {
      [call, window]() mutable { launch(call, call.tensor("out").pointer, call.stream(), &window); }, {}, {}};
}

}  // namespace

OPGATE_PROVIDER(provider) {
  const auto offer = [&](const char* name, void (*run)(const opgate::Call&)) {
    provider.add("vector_add", name, opgate::Device::cuda, run);
  };
  offer("plain", add_plainly);
  offer("temporary", add_through_a_temporary);
  offer("default_stream",
        [](const opgate::Call& call) { launch(call, call.tensor("out").pointer, nullptr); });
  offer("waits", [](const opgate::Call& call) {
    add_plainly(call);
    check(cudaStreamSynchronize(call.stream()));
  });
  for (const auto& [name, setup] : {std::pair("own_graph", with_own_graph), {"persisting", persisting}}) {
    opgate::Implementation prepared;
    prepared.op = "vector_add";
    prepared.name = name;
    prepared.device = opgate::Device::cuda;
    prepared.setup = setup;
    provider.add(prepared);
  }
}
