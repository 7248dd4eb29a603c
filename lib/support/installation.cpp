#include "support/installation.h"

#include "support/error.h"

namespace opgate {

std::string_view opgate_version() {
  return OPGATE_VERSION;
}

fs::path own_program() {
  return fs::canonical("/proc/self/exe");
}

fs::path runtime_folder() {
  const fs::path folder = own_program().parent_path();
  for (const fs::path& prefix : {folder, folder.parent_path()}) {
    if (fs::is_directory(prefix / OPGATE_RUNTIME_SUBDIR)) return prefix / OPGATE_RUNTIME_SUBDIR;
  }
  fail("this installation is not whole: there is no {} beside or above {}. Install opgate again.",
       OPGATE_RUNTIME_SUBDIR, folder.string());
}

}  // namespace opgate
