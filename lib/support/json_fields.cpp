#include "support/json_fields.h"

namespace opgate::json_fields {

std::string Place::path() const {
  if (parent == nullptr) return "";
  const std::string before = parent->path();
  if (key.empty()) return fmt::format("{}[{}]", before, index);
  return before.empty() ? std::string(key) : fmt::format("{}.{}", before, key);
}

void Place::complain(std::string_view problem) const {
  const Place* root = this;
  while (root->parent != nullptr) root = root->parent;
  fail("{}: {} {}.", root->key, parent == nullptr ? "the document" : path(), problem);
}

Json write_number(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  constexpr double largest_exact = 9007199254740992.0;
  if (value == std::floor(value) && std::abs(value) < largest_exact) return static_cast<std::int64_t>(value);
  return value;
}

double read_number(const Json& json, const Place& place) {
  if (json.is_number()) return json.get<double>();
  if (json == "inf") return std::numeric_limits<double>::infinity();
  if (json == "-inf") return -std::numeric_limits<double>::infinity();
  place.expect(json == "nan", "a number");
  return std::numeric_limits<double>::quiet_NaN();
}

const Json* Reader::find(std::string_view key) const {
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (name == key) return value.is_null() ? nullptr : &value;
  }
  return nullptr;
}

}  // namespace opgate::json_fields
