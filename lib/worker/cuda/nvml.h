// NVML, by dlopen, since a machine without the driver lacks the library.
#pragma once

#include <nvml.h>

#include "protocol/messages.h"

namespace opgate::worker {

/// Where NVML is missing or refuses a question, as in some containers, the answer is empty.
class Nvml {
 public:
  explicit Nvml(const std::string& uuid);
  [[nodiscard]] protocol::Conditions survey() const;

 private:
  void* library_ = nullptr;
  nvmlDevice_t device_ = nullptr;
};

}  // namespace opgate::worker
