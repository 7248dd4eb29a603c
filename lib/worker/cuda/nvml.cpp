#include "worker/cuda/nvml.h"

#include <dlfcn.h>

namespace opgate::worker {

template <class... Arguments>
bool Nvml::ask(const char* function, Arguments... arguments) const {
  void* symbol = library_ != nullptr ? dlsym(library_, function) : nullptr;
  return symbol != nullptr && reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...) == 0;
}

Nvml::Nvml(const std::string& uuid) : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (!ask("nvmlInit_v2") || !ask("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_)) library_ = nullptr;
}

protocol::Conditions Nvml::survey() const {
  protocol::Conditions conditions;
  struct ProcessInfo {
    unsigned pid;
    unsigned long long used_memory;
    unsigned gpu_instance;
    unsigned compute_instance;
  };
  std::array<ProcessInfo, 256> processes{};
  auto count = static_cast<unsigned>(processes.size());
  if (ask("nvmlDeviceGetComputeRunningProcesses_v3", device_, &count, processes.data())) {
    for (unsigned i = 0; i < count; ++i) conditions.processes.push_back(processes.at(i).pid);
  }

  // The power cap (0x4) is left out: every large product meets it, on both sides alike.
  constexpr std::pair<unsigned long long, const char*> reasons[] = {
      {0x8, "a hardware slowdown"}, {0x20 | 0x40, "thermal throttling"}, {0x80, "the power brake"}};
  if (unsigned long long mask = 0; ask("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &mask)) {
    for (const auto& [bits, words] : reasons) {
      if ((mask & bits) != 0) conditions.throttling.emplace_back(words);
    }
  }

  constexpr std::pair<int, const char*> clocks[] = {{1, "sm"}, {2, "memory"}};
  for (const auto& [type, name] : clocks) {
    if (unsigned mhz = 0; ask("nvmlDeviceGetClockInfo", device_, type, &mhz))
      conditions.clocks_mhz[name] = mhz;
  }
  return conditions;
}

}  // namespace opgate::worker
