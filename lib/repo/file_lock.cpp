#include "repo/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <thread>

#include "support/error.h"
#include "support/interrupt.h"

namespace opgate::repo {

Descriptor try_lock_file(const fs::path& file, LockKind kind) {
  const int access = kind == LockKind::shared ? O_RDONLY : O_RDWR;
  Descriptor lock(open(file.c_str(), O_CREAT | access | O_CLOEXEC, 0666));
  if (!lock) fail_errno("cannot open " + display_path(file));
  if (flock(lock.get(), (kind == LockKind::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return {};
    fail_errno("cannot lock " + display_path(file));
  }
  // The last holder may have removed the file since it was opened, and a lock on that one keeps nobody out.
  struct stat status{};
  if (fstat(lock.get(), &status) != 0) fail_errno("cannot lock " + display_path(file));
  return status.st_nlink > 0 ? std::move(lock) : Descriptor();
}

Descriptor lock_file(const fs::path& file, LockKind kind) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (Descriptor lock = try_lock_file(file, kind)) return lock;
    throw_if_interrupted();
  }
}

}  // namespace opgate::repo
