#include "repo/built_in_sources.h"

#include "support/digest.h"
#include "support/text.h"

namespace opgate::repo {

SourceDigests sources_listed_in(const fs::path& library) {
  constexpr std::string_view label = "opgate-kernel-sources\n";  // see cmake/KernelSources.cmake
  constexpr std::string_view separator = "  ";
  const std::string bytes = read_bytes(library);
  const std::size_t start = bytes.find(label);
  SourceDigests listed;
  if (start == std::string::npos) return listed;
  for (const std::string& line : split(bytes.c_str() + start + label.size(), '\n')) {
    if (const std::size_t gap = line.find(separator); gap != std::string::npos)
      listed[line.substr(gap + separator.size())] = line.substr(0, gap);
  }
  return listed;
}

std::optional<fs::path> first_changed_source(const SourceDigests& listed, const fs::path& top) {
  for (const auto& [path, digest] : listed) {
    if (!fs::is_regular_file(top / path) || sha256_of_file(top / path) != digest) return top / path;
  }
  // The build takes these by a glob. Any other new file counts only once a listed one includes it.
  for (const fs::directory_entry& folder : fs::directory_iterator(top / "kernels")) {
    if (!folder.is_directory()) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path& file = entry.path();
      const bool is_compiled = file.extension() == ".cpp" || file.extension() == ".cu";
      if (is_compiled && !listed.contains(file.lexically_relative(top))) return file;
    }
  }
  return std::nullopt;
}

}  // namespace opgate::repo
