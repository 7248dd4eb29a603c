#include "common/cuda_support.h"

#include <utility>

namespace opgate::kernels {
namespace {

DeviceInfo read_device_info() {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  const auto attribute = [device](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
    return value;
  };
  return {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrComputeCapabilityMajor),
          attribute(cudaDevAttrComputeCapabilityMinor), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  // Left set, the error would be blamed on the next case's launch.
  cudaGetLastError();
  const std::string message = std::string(what) + ": " + cudaGetErrorString(status);
  if (status == cudaErrorNoKernelImageForDevice) {
    throw Unsupported(message + ". Build opgate with this card in CMAKE_CUDA_ARCHITECTURES");
  }
  throw std::runtime_error(message);
}

void check_launch(const char* kernel) {
  check(cudaGetLastError(), kernel);
}

const DeviceInfo& device_info() {
  static const DeviceInfo info = read_device_info();
  return info;
}

std::shared_ptr<void> device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, cudaFree};
}

std::shared_ptr<void> device_copy(const void* host, std::size_t bytes) {
  std::shared_ptr<void> memory = device_memory(bytes);
  check(cudaMemcpy(memory.get(), host, bytes, cudaMemcpyHostToDevice), "cudaMemcpy");
  // A copy from pageable memory may return early, and the call's stream need not wait for it.
  check(cudaDeviceSynchronize(), "cudaMemcpy");
  return memory;
}

void transfer(const Call& call, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, call.stream()), "cudaMemcpyAsync");
  check(cudaStreamSynchronize(call.stream()), "cudaStreamSynchronize");
}

void* reference_scratch(std::size_t bytes) {
  // Never freed at exit, when the CUDA runtime may be gone already.
  static void* memory = nullptr;
  static std::size_t capacity = 0;
  if (bytes > capacity) {
    capacity = 0;
    check(cudaFree(std::exchange(memory, nullptr)), "cudaFree");
    check(cudaMalloc(&memory, bytes), "cudaMalloc");
    capacity = bytes;
  }
  return memory;
}

}  // namespace opgate::kernels
