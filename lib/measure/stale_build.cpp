#include "measure/stale_build.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace opgate::measure {
namespace {

bool is_compiled(const fs::path& file) {
  constexpr std::array endings{".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp", ".cuh"};
  return std::ranges::find(endings, file.extension()) != endings.end();
}

std::optional<fs::path> source_newer_than(fs::file_time_type built, const fs::path& folder,
                                          const std::string& glob) {
  const auto is_newer = [&](const fs::directory_entry& file) {
    return is_compiled(file) && file.is_regular_file() && file.last_write_time() > built;
  };
  const std::size_t wildcard = glob.find_first_of("*?");
  if (wildcard == std::string::npos)
    return is_newer(fs::directory_entry(folder / glob)) ? std::optional(folder / glob) : std::nullopt;
  const fs::path start = (folder / glob.substr(0, wildcard)).parent_path();
  if (!fs::is_directory(start)) return std::nullopt;
  for (fs::recursive_directory_iterator entry(start, fs::directory_options::skip_permission_denied), end;
       entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
    if (glob_match((folder / glob).string(), entry->path().string()) && is_newer(*entry))
      return entry->path();
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> stale_build(const Checkout& checkout, DeviceKind device) {
  if (checkout.location.built_in || checkout.suite.harness.empty()) return std::nullopt;
  const fs::path& folder = checkout.location.folder;
  std::optional<fs::path> newest;
  for (const ProviderFile& file : provider_files(checkout, device)) {
    if (file.is_python() || !is_inside(file.path, checkout.top)) continue;
    if (!newest || fs::last_write_time(file.path) > fs::last_write_time(*newest)) newest = file.path;
  }
  if (!newest) return std::nullopt;
  for (const std::string& glob : checkout.suite.harness) {
    const std::optional<fs::path> source = source_newer_than(fs::last_write_time(*newest), folder, glob);
    if (!source) continue;
    return fmt::format("{} is newer than {}, so this may be a measurement of old code.{}",
                       display_path(*source), display_path(*newest),
                       checkout.suite.build.empty() ? "" : " Build it with: " + checkout.suite.build);
  }
  return std::nullopt;
}

}  // namespace opgate::measure
