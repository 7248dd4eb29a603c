// NVML, by dlopen. The CUDA Toolkit has no header for it, so the few calls are declared here.
#pragma once

#include "protocol/messages.h"

namespace opgate::worker {

/// Where NVML is missing or refuses a question, as in some containers, the answer is empty.
class Nvml {
 public:
  explicit Nvml(const std::string& uuid);
  [[nodiscard]] protocol::Conditions survey() const;

 private:
  template <class... Arguments>
  bool ask(const char* function, Arguments... arguments) const;

  void* library_ = nullptr;
  void* device_ = nullptr;
};

}  // namespace opgate::worker
