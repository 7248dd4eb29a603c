#include "repo/tree_cache.h"

#include <fmt/format.h>

#include <algorithm>

#include "repo/file_lock.h"
#include "repo/tree_files.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

constexpr std::size_t trees_kept = 8;

struct CacheEntry {
  fs::path tree;
  [[nodiscard]] fs::path with(std::string_view ending) const { return tree.string().append(ending); }
  /// Lists the tree's files, and is written last.
  [[nodiscard]] fs::path manifest() const { return with(".built"); }
  /// Locked while the tree is checked, made or removed, and touched on every use.
  [[nodiscard]] fs::path lock() const { return with(".lock"); }
  /// Every run that uses the tree holds a shared lock on it.
  [[nodiscard]] fs::path users() const { return with(".users"); }
};

/// Each file's path and stamp, all ended by zero bytes.
std::string manifest_of(const fs::path& tree) {
  std::string manifest;
  for (fs::recursive_directory_iterator entry(tree), end; entry != end; ++entry) {
    const fs::path name = entry->path().filename();
    if (name == ".git" || name == "__pycache__") entry.disable_recursion_pending();
    if (fs::is_directory(entry->symlink_status())) continue;
    manifest += entry->path().lexically_relative(tree).string() + '\0' + file_stamp(entry->path()) + '\0';
  }
  return manifest;
}

bool is_intact(const CacheEntry& entry) {
  if (!fs::exists(entry.manifest())) return false;
  const std::vector<std::string> fields = split(read_bytes(entry.manifest()), '\0');
  for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
    if (file_stamp(entry.tree / fields[i]) != fields[i + 1]) return false;
  }
  return fields.size() >= 2;
}

/// The least recently used go first, but none that is in use.
void prune_trees(const fs::path& cache) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(cache)) {
    std::error_code pruned_by_another_run;
    const fs::file_time_type used = file.last_write_time(pruned_by_another_run);
    if (file.path().extension() == ".lock" && !pruned_by_another_run) entries.emplace_back(used, file.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  for (std::size_t i = trees_kept; i < entries.size(); ++i) {
    const CacheEntry entry{fs::path(entries[i].second).replace_extension()};
    const Descriptor lock = try_lock_file(entry.lock(), LockKind::exclusive);
    if (!lock || !try_lock_file(entry.users(), LockKind::exclusive)) continue;
    for (const char* ending : {".built", "", ".log", ".users", ".lock"}) fs::remove_all(entry.with(ending));
  }
}

}  // namespace

CachedTree cached_tree(const fs::path& cache, const std::string& name,
                       const std::function<void(const fs::path&)>& make) {
  fs::create_directories(cache);
  for (int copy = 1;; ++copy) {
    const CacheEntry entry{cache / (copy == 1 ? name : fmt::format("{}-{}", name, copy))};
    const Descriptor lock = lock_file(entry.lock(), LockKind::exclusive);
    fs::last_write_time(entry.lock(), fs::file_time_type::clock::now());
    if (!is_intact(entry)) {
      // A damaged tree that another run is measuring stays, and a second copy is made beside it.
      if (!try_lock_file(entry.users(), LockKind::exclusive)) continue;
      prune_trees(cache);
      fs::remove(entry.manifest());
      make(entry.tree);
      write_atomically(entry.manifest(), manifest_of(entry.tree));
    }
    return {entry.tree, std::make_shared<const Descriptor>(lock_file(entry.users(), LockKind::shared))};
  }
}

}  // namespace opgate::repo
