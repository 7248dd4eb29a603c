// A fuzz target takes any bytes. It may throw Error, which is a refusal; all else that goes wrong is a
// finding. A new one is a function, a Target beside it, and a folder of its name in seeds/.
#pragma once

#include <map>
#include <string>

namespace opgate::fuzz {

using Function = void (*)(const std::string& bytes);

std::map<std::string, Function>& targets();

struct Target {
  Target(const char* name, Function function) { targets().emplace(name, function); }
};

/// Aborts, so that libFuzzer keeps the input.
void require(bool holds, const char* claim);

/// For a step that must not refuse, as when opgate reads what it wrote.
template <class Step>
auto without_refusal(Step step) noexcept {  // NOLINT(bugprone-exception-escape): an escape is the finding
  return step();
}

}  // namespace opgate::fuzz
