#include "common/config.h"

#include <charconv>

namespace opgate::kernels {

int configured(const Call& call, const std::string& name, int usual, int most) {
  if (call.config().empty()) return usual;
  const std::string settings = "," + std::string(call.config()) + ",";
  const std::string key = "," + name + "=";
  if (const std::size_t start = settings.find(key); start != std::string::npos) {
    int value = 0;
    const char* end = std::from_chars(&settings[start + key.size()], &settings.back(), value).ptr;
    if (*end == ',' && value >= 1 && value <= most) return value;
  }
  throw std::invalid_argument("the configuration '" + std::string(call.config()) + "' needs " + name +
                              " from 1 to " + std::to_string(most) + ". Run opgate tune again");
}

std::vector<std::string> configs_of(const std::string& name, const std::vector<int>& values) {
  std::vector<std::string> configs;
  configs.reserve(values.size());
  for (const int value : values) configs.push_back(name + "=" + std::to_string(value));
  return configs;
}

}  // namespace opgate::kernels
