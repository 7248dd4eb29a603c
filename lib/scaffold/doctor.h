// What this machine offers to opgate, and how to mend what it lacks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sources/target.h"
#include "suite/location.h"
#include "support/enum_names.h"

namespace opgate::scaffold {

/// `absent` is something that only some projects need; `limited` costs precision; `broken` stops the gate.
enum class Health { ok, absent, limited, broken };
constexpr auto names_of(Health) {
  return std::to_array<std::string_view>({"ok", "absent", "limited", "broken"});
}

struct Check {
  std::string name;
  Health health = Health::ok;
  std::string detail;
  std::string remedy;
};

/// The CPU, and a card unless `kind` says CPU. Where it says CUDA, the lack of a card is `broken`.
std::vector<Check> check_devices(std::optional<DeviceKind> kind, int index);
/// The suite, its providers, its Python interpreter, and the programs that bases and providers need.
std::vector<Check> check_tools(const suite::Location& location);

}  // namespace opgate::scaffold
