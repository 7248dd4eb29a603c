#include "worker/cuda/nvml.h"

#include <dlfcn.h>

/// Calls a function of the library with the type that nvml.h gives it, and says whether it succeeded.
#define OPGATE_NVML(function, ...) \
  succeeds<decltype(function)>(library_, #function __VA_OPT__(, ) __VA_ARGS__)

namespace opgate::worker {
namespace {

template <class Function>
bool succeeds(void* library, const char* name, auto... arguments) {
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  return symbol != nullptr && reinterpret_cast<Function*>(symbol)(arguments...) == NVML_SUCCESS;
}

}  // namespace

Nvml::Nvml(const std::string& uuid) : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (!OPGATE_NVML(nvmlInit_v2) || !OPGATE_NVML(nvmlDeviceGetHandleByUUID, uuid.c_str(), &device_))
    library_ = nullptr;
}

protocol::Conditions Nvml::survey() const {
  protocol::Conditions conditions;
  std::array<nvmlProcessInfo_t, 256> processes{};
  auto count = static_cast<unsigned>(processes.size());
  if (OPGATE_NVML(nvmlDeviceGetComputeRunningProcesses_v3, device_, &count, processes.data())) {
    for (unsigned i = 0; i < count; ++i) conditions.processes.push_back(processes.at(i).pid);
  }

  // The power cap is left out: every large product meets it, on both sides alike.
  constexpr std::pair<unsigned long long, const char*> reasons[] = {
      {nvmlClocksThrottleReasonHwSlowdown, "a hardware slowdown"},
      {nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown,
       "thermal throttling"},
      {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "the power brake"}};
  if (unsigned long long mask = 0; OPGATE_NVML(nvmlDeviceGetCurrentClocksEventReasons, device_, &mask)) {
    for (const auto& [bits, words] : reasons) {
      if ((mask & bits) != 0) conditions.throttling.emplace_back(words);
    }
  }

  for (const auto& [clock, name] : {std::pair(NVML_CLOCK_SM, "sm"), std::pair(NVML_CLOCK_MEM, "memory")}) {
    if (unsigned mhz = 0; OPGATE_NVML(nvmlDeviceGetClockInfo, device_, clock, &mhz))
      conditions.clocks_mhz[name] = mhz;
  }
  return conditions;
}

}  // namespace opgate::worker
