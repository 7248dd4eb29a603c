#include "audit/watch.h"

#include <algorithm>
#include <set>

#include "support/error.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

bool matches_a_path(const std::vector<std::string>& globs, const std::set<std::string>& paths) {
  return std::any_of(paths.begin(), paths.end(),
                     [&](const std::string& path) { return passes_filters(globs, path); });
}

void add_unwatched(const Snapshot& base, const Snapshot& head, const std::vector<std::string>& present,
                   Changes& changes) {
  const std::vector<std::string> before = globs_in(base.folder(), base.suite.watch);
  const std::vector<std::string> after = globs_in(head.folder(), head.suite.watch);
  for (const std::string& path : present) {
    if (before.empty() || !passes_filters(before, path) || (!after.empty() && passes_filters(after, path)))
      continue;
    changes.push_back({Direction::looser,
                       {.kind = FindingKind::check_weakened,
                        .message = "The suite no longer watches this file's tolerances.",
                        .metric = "watch",
                        .file = path}});
  }
}

}  // namespace

Watch watch_of(const Checkout& checkout, const std::vector<const Snapshot*>& snapshots,
               const WatchFlags& flags) {
  std::vector<std::string> globs = globs_in(checkout.current_folder(), flags.globs);
  std::set<std::string> patterns(flags.patterns.begin(), flags.patterns.end());
  for (const Snapshot* snapshot : snapshots) {
    for (std::string& glob : globs_in(snapshot->folder(), snapshot->suite.watch))
      globs.push_back(std::move(glob));
    patterns.insert(snapshot->suite.watch_patterns.begin(), snapshot->suite.watch_patterns.end());
  }
  return {std::move(globs), Patterns({patterns.begin(), patterns.end()})};
}

Changes watched_changes(const Checkout& checkout, const Tree& base_tree, const Snapshot& base,
                        const Snapshot& head, const WatchFlags& flags, std::vector<std::string>& notes) {
  const Watch watch = watch_of(checkout, {&base, &head}, flags);
  const std::vector<std::string> present = checkout.tree().find(watch.globs);
  std::set<std::string> paths(present.begin(), present.end());
  for (std::string& path : base_tree.find(watch.globs)) paths.insert(std::move(path));
  for (const std::string& glob : flags.globs) {
    if (!matches_a_path(globs_in(checkout.current_folder(), {glob}), paths))
      fail("--watch '{}' matches no file. It starts in the current folder, and * crosses /.", glob);
  }
  for (const std::string& glob : head.suite.watch) {
    if (!matches_a_path(globs_in(head.folder(), {glob}), paths))
      notes.push_back(fmt::format("The suite watches '{}', which matches no file.", glob));
  }
  Changes changes = source_changes(changed_sources(base_tree, checkout.tree(), {paths.begin(), paths.end()}),
                                   watch.patterns);
  add_unwatched(base, head, present, changes);
  return changes;
}

}  // namespace opgate::audit
