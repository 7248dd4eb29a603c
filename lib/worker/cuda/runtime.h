#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cmath>

#include "support/error.h"
#include "worker/backend.h"

namespace opgate::worker {

inline void require_cuda(cudaError_t error, std::string_view step) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would be blamed for it
  if (error == cudaErrorNoKernelImageForDevice)
    fail(
        "{}: there is no code for this card. Build opgate and the providers for it, or install opgate's "
        "wheel",
        step);
  fail("{}: {} ({})", step, cudaGetErrorString(error), cudaGetErrorName(error));
}

inline void wait_for_gpu() {
  require_cuda(cudaDeviceSynchronize(), "the GPU reports");
}

inline int device_attribute(cudaDeviceAttr which) {
  int value = 0;
  require_cuda(cudaDeviceGetAttribute(&value, which, 0), "cannot query the GPU");
  return value;
}

using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

inline Event make_event() {
  cudaEvent_t made = nullptr;
  require_cuda(cudaEventCreate(&made), "cannot make an event");
  return {made, cudaEventDestroy};
}

inline void record(const Event& event, cudaStream_t stream = nullptr) {
  require_cuda(cudaEventRecord(event.get(), stream), "the GPU reports");
}

inline double ns_between(const Event& from, const Event& to) {
  float ms = 0;
  require_cuda(cudaEventElapsedTime(&ms, from.get(), to.get()), "cannot read an event");
  return std::round(ms * 1e6);
}

/// The most that the card's memory can move in a second.
double memory_bytes_per_s();

/// Sets `function` to a symbol of a library from dlopen.
template <class Function>
void bind_symbol(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) fail("the library lacks {}", name);
}

/// Falls back to events where CUPTI is refused, and says why in `note`.
std::unique_ptr<Stopwatch> make_gpu_stopwatch(bool allow_cupti, std::string& note);
std::unique_ptr<Graphs> make_cuda_graphs(cudaStream_t stream);

}  // namespace opgate::worker
