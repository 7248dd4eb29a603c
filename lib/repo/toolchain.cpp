#include "repo/toolchain.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

/// The file that runs, with its size and age: asking each tool for its version would take a second.
std::string describe_tool(const std::string& tool, const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    std::error_code absent;
    const fs::path file = fs::canonical(fs::path(folder) / tool, absent);
    if (absent || !fs::is_regular_file(file)) continue;
    return fmt::format("{} {} {}\n", file.string(), fs::file_size(file),
                       fs::last_write_time(file).time_since_epoch().count());
  }
  return {};
}

}  // namespace

std::string describe_toolchain(const Variables& variables) {
  const std::vector<std::string> compilers{"CC", "CXX", "CUDACXX", "CUDAHOSTCXX", "NVCC"};
  const std::vector<std::string> settings{
      "CFLAGS", "CXXFLAGS",       "CPPFLAGS",     "CUDAFLAGS",           "LDFLAGS",
      "NVCC*",  "CMAKE_*",        "CUDAARCHS",    "CUDA_HOME",           "CUDA_PATH",
      "CPATH",  "*_INCLUDE_PATH", "LIBRARY_PATH", "TORCH_CUDA_ARCH_LIST"};
  std::vector<std::string> tools{"cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc", "ld", "cmake"};
  std::vector<std::string> folders;
  std::string text = fmt::format("opgate {}\n", opgate_version());
  for (const auto& [name, value] : variables) {
    if (name == "PATH") folders = split(value, ':');
    const bool names_compiler = passes_filters(compilers, name);
    if (names_compiler) std::ranges::copy(split(value, ' '), std::back_inserter(tools));
    if (names_compiler || passes_filters(settings, name)) text += fmt::format("{}={}\n", name, value);
  }
  for (const std::string& tool : tools) text += describe_tool(tool, folders);
  return text;
}

}  // namespace opgate::repo
