// One form of a kernel, as random_changes.py draws it.
#pragma once

#include <map>
#include <opgate/opgate.hpp>

namespace faults {

/// Named settings, from a line of `name=value` words.
class Settings {
 public:
  explicit Settings(const std::string& line);

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] const std::string& text(const std::string& name) const { return values_.at(name); }
  [[nodiscard]] std::int64_t integer(const std::string& name) const { return std::stoll(text(name)); }
  /// The enumerator whose place in `names` is that of the value.
  template <class Enum>
  [[nodiscard]] Enum choice(const std::string& name, std::initializer_list<std::string_view> names) const {
    const auto* found = std::find(names.begin(), names.end(), text(name));
    if (found == names.end()) throw std::invalid_argument(name + " cannot be " + text(name));
    return static_cast<Enum>(found - names.begin());
  }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace faults
