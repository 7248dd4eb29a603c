// What the CUDA implementations share. Nothing here touches a device until it is called.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "common/limits.h"

namespace opgate::kernels {

/// Throws, naming `what`, unless all went well.
void check(cudaError_t status, const char* what);
/// After a launch: a kernel that could not start leaves no other trace.
void check_launch(const char* kernel);

struct DeviceInfo {
  int sms = 0;
  int major = 0;
  int minor = 0;
  int shared_bytes_optin = 0;  ///< the most shared memory that a block can ask for
};

/// Of the current device. A worker never changes its device.
const DeviceInfo& device_info();

/// Memory on the card, freed with its last owner.
std::shared_ptr<void> device_memory(std::size_t bytes);
std::shared_ptr<void> device_copy(const void* host, std::size_t bytes);

/// Between the host and the card, in either direction. It waits for the call's stream before and after.
void transfer(const Call& call, void* to, const void* from, std::size_t bytes);

/// Memory for a reference's partial results, good until the next call of this. It is kept, since a case calls
/// its reference for up to 128 seeds.
void* reference_scratch(std::size_t bytes);

inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

}  // namespace opgate::kernels
