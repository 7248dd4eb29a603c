#include <algorithm>

#include "scaffold/doctor.h"
#include "sources/project_program.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::scaffold {
namespace {

/// Prints what the interpreter has, without importing it: PyTorch alone would take seconds.
constexpr const char* python_survey = R"py(
import sys
if sys.version_info < (3, 10):
    sys.exit("it is Python " + sys.version.split()[0])
import ctypes
from importlib import metadata
words = ["Python " + sys.version.split()[0] + " at " + sys.executable]
for name in ("numpy", "torch", "triton"):
    found = next(iter(metadata.distributions(name=name)), None)
    words.append(name + " " + found.version if found else "no " + name)
print(", ".join(words))
)py";

/// What the program printed; an Error where it is missing or fails.
std::string output_of(const std::vector<std::string>& arguments) {
  const ProgramOutput output = run_program({arguments}, {}, std::chrono::seconds(30));
  if (output.timed_out) fail("{} does not answer", arguments.front());
  if (output.exit_code != 0) fail("{} failed: {}", arguments.front(), trim(output.err));
  return std::string(trim(output.out));
}

Check check_program(const std::string& name, std::string_view word_of_version_line, const char* remedy) {
  try {
    for (const std::string& line : split(output_of({name, "--version"}), '\n')) {
      if (line.find(word_of_version_line) != std::string::npos) return {name, Health::ok, line};
    }
    return {name, Health::ok, "of an unknown version"};
  } catch (const Error& error) {
    return {name, Health::absent, error.what(), remedy};
  }
}

Check check_python(const repo::Checkout& checkout) {
  const std::string python = sources::python_of(checkout);
  try {
    const std::string found = output_of({python, "-c", python_survey});
    if (found.find("no numpy") == std::string::npos) return {"python", Health::ok, found};
    return {"python", Health::absent, found,
            fmt::format("Most Python providers need NumPy: {} -m pip install numpy", shell_quote(python))};
  } catch (const Error& error) {
    const auto& providers = checkout.suite.providers;
    const bool needed = std::ranges::any_of(providers, [](const suite::Provider& provider) {
      return provider.path.ends_with(".py") || provider.path.starts_with("opgate:");
    });
    return {"python", needed ? Health::broken : Health::absent, error.what(),
            "Python providers need Python 3.10 or later: put it on the PATH, or set `python` in the suite."};
  }
}

Check check_suite(const suite::Location& location, repo::Checkout& checkout) {
  try {
    checkout = repo::open_checkout(location);
    return {
        "suite", Health::ok,
        location.built_in ? "the built-in one; `opgate init` starts your own" : display_path(location.file)};
  } catch (const Error& error) {
    return {"suite", Health::broken, error.what()};
  }
}

std::vector<Check> check_providers(const repo::Checkout& checkout) {
  std::vector<Check> checks;
  for (const suite::Provider& provider : checkout.suite.providers) {
    if (provider.name == built_in_provider) continue;
    const fs::path file = repo::file_of(checkout, provider);
    if (fs::is_regular_file(file)) {
      checks.push_back({"provider", Health::ok, fmt::format("{}: {}", provider.name, display_path(file))});
      continue;
    }
    const bool may_be_built_later = file.extension() != ".py" || !checkout.suite.build.empty();
    checks.push_back({"provider", may_be_built_later ? Health::absent : Health::broken,
                      fmt::format("{}: there is no file {}", provider.name, display_path(file)),
                      repo::remedy_for_missing_provider(checkout.suite)});
  }
  return checks;
}

}  // namespace

std::vector<Check> check_tools(const suite::Location& location) {
  repo::Checkout checkout{location};
  std::vector<Check> checks{check_suite(location, checkout)};
  append(checks, check_providers(checkout));
  checks.insert(
      checks.end(),
      {check_python(checkout),
       check_program("git", "version", "A base that is a git ref needs it: install git."),
       check_program("cmake", "version",
                     "The C++ and CUDA projects of `opgate init` need it: install cmake."),
       check_program("nvcc", "release", "CUDA providers need it: put the CUDA Toolkit's bin/ on the PATH.")});
  return checks;
}

}  // namespace opgate::scaffold
