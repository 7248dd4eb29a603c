// Reading a service's JSON, in which anything may be missing or of another type.
#pragma once

#include "support/json.h"

namespace opgate::publish {

/// The string or whole number at a pointer such as "/head/sha", as text; empty where there is neither.
inline std::string text_at(const Json& json, const std::string& pointer) {
  const Json::json_pointer path(pointer);
  if (!json.contains(path)) return {};
  const Json& value = json.at(path);
  if (value.is_string()) return value.get<std::string>();
  return value.is_number_integer() ? std::to_string(value.get<std::int64_t>()) : "";
}

}  // namespace opgate::publish
