#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/limits.h"

namespace opgate {

namespace fs = std::filesystem;

std::string read_bytes(const fs::path& path, std::int64_t most_bytes = limits::file_bytes);
/// The file through decode_text.
std::string read_text(const fs::path& path, std::int64_t most_bytes = limits::file_bytes);

/// Afterwards the file holds either all of `bytes` or what it held before, whenever the program is killed
/// and however full the disk is. Makes missing folders, and writes through a symbolic link.
void write_atomically(const fs::path& path, std::string_view bytes);

/// Whether `path` is `folder` or lies below it, with symbolic links resolved.
bool is_inside(const fs::path& path, const fs::path& folder);

/// The path relative to the current folder where it lies below it, for messages.
std::string display_path(const fs::path& path);

/// A new folder that is removed, with all that it holds, at the end of the scope.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace opgate
