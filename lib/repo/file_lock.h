#pragma once

#include "support/descriptor.h"
#include "support/files.h"

namespace opgate::repo {

enum class LockKind { shared, exclusive };

/// The lock lasts as long as the descriptor, which is empty where another holder is in the way. The holder of
/// an exclusive lock may remove its file.
Descriptor try_lock_file(const fs::path& file, LockKind kind);
/// Waits for the lock. Throws Interrupted on Ctrl-C.
Descriptor lock_file(const fs::path& file, LockKind kind);

}  // namespace opgate::repo
