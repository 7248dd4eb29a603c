#include "sources/target.h"

#include <cstdlib>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace opgate::sources {
namespace {

/// Nothing where the variable is unset, which shows all cards. Set and empty, it shows none.
std::optional<std::vector<std::string>> listed_devices() {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return std::nullopt;
  return std::string_view(list).starts_with('-') ? std::vector<std::string>() : split(list, ',');
}

}  // namespace

bool built_with_cuda() {
#ifdef OPGATE_HAS_CUDA
  return true;
#else
  return false;
#endif
}

int visible_gpus() {
  int count = fs::exists("/dev/dxg") && fs::exists("/usr/lib/wsl/lib/libcuda.so.1") ? 1 : 0;
  for (const fs::directory_entry& entry : fs::directory_iterator("/dev")) {
    const std::string name = entry.path().filename();
    if (name.starts_with("nvidia") && parse_integer(name.substr(6))) ++count;
  }
  const auto listed = listed_devices();
  return listed ? std::min(count, static_cast<int>(listed->size())) : count;
}

std::string visible_device(const Target& target) {
  const auto listed = listed_devices();
  if (!listed) return std::to_string(target.index);
  if (target.index >= std::ssize(*listed)) {
    fail("there is no CUDA device {}: CUDA_VISIBLE_DEVICES shows {}. Change it, or use --device cpu.",
         target.index, listed->size());
  }
  return (*listed)[static_cast<std::size_t>(target.index)];
}

}  // namespace opgate::sources
