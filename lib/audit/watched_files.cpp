#include "audit/watch.h"

#include <algorithm>
#include <utility>

#include "audit/source_sites.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

bool matches_a_path(const std::vector<std::string>& globs, const std::set<std::string>& paths) {
  return std::any_of(paths.begin(), paths.end(),
                     [&](const std::string& path) { return passes_filters(globs, path); });
}

std::vector<std::string> globs_of_flags(const Checkout& checkout, std::vector<std::string> globs) {
  for (std::string& glob : globs) {
    const std::string given = std::exchange(glob, checkout.from_top(glob));
    if (checkout.objects() != nullptr && (glob + "/").starts_with("../"))
      fail("--watch '{}' lies outside the repository, so it has no earlier version.", given);
  }
  return globs_in("", globs);
}

Change unwatching(const std::string& path, std::string message) {
  return {
      Direction::looser,
      {.kind = FindingKind::check_weakened, .message = std::move(message), .metric = "watch", .file = path}};
}

/// The files with tolerances that a change moved to where no glob reaches, under their old names.
std::vector<std::string> moved_out_of(const Watch& watch, const Tree& before, const Tree& after,
                                      const std::set<std::string>& watched,
                                      const std::set<std::string>& present) {
  const auto has_tolerance = [&](const Tree& tree, const std::string& path) {
    const std::vector<Site> sites = scan_source(path, tree.read(path).value_or(""), watch.patterns).sites;
    return std::ranges::any_of(sites, [](const Site& site) { return site.form != Site::Form::exact; });
  };
  std::vector<std::string> names;
  for (const std::string& path : watched) {
    if (present.contains(path) || after.read(path) || !has_tolerance(before, path)) continue;
    const std::string name = fs::path(path).filename().string();
    names.insert(names.end(), {name, "*/" + name});
  }
  std::vector<std::string> moved = after.find(names);
  std::erase_if(moved, [&](const std::string& path) {
    return watched.contains(path) || before.read(path) || !has_tolerance(after, path);
  });
  return moved;
}

void add_unwatched(const Snapshot& base, const Snapshot& head, const std::set<std::string>& present,
                   Changes& changes) {
  const std::vector<std::string> before = globs_in(base.folder(), base.suite.watch);
  const std::vector<std::string> after = globs_in(head.folder(), head.suite.watch);
  for (const std::string& path : present) {
    if (before.empty() || !passes_filters(before, path) || (!after.empty() && passes_filters(after, path)))
      continue;
    changes.push_back(unwatching(path, "The suite no longer watches this file's tolerances."));
  }
}

}  // namespace

Watch watch_of(const Checkout& checkout, const std::vector<const Snapshot*>& snapshots,
               const WatchFlags& flags) {
  std::vector<std::string> globs = globs_of_flags(checkout, flags.globs);
  std::set<std::string> patterns(flags.patterns.begin(), flags.patterns.end());
  for (const Snapshot* snapshot : snapshots) {
    for (std::string& glob : globs_in(snapshot->folder(), snapshot->suite.watch))
      globs.push_back(std::move(glob));
    patterns.insert(snapshot->suite.watch_patterns.begin(), snapshot->suite.watch_patterns.end());
  }
  return {std::move(globs), Patterns({patterns.begin(), patterns.end()})};
}

void require_matches(const Checkout& checkout, const WatchFlags& flags, const std::set<std::string>& paths) {
  for (const std::string& glob : flags.globs) {
    if (!matches_a_path(globs_of_flags(checkout, {glob}), paths))
      fail("--watch '{}' matches no file. It starts in the current folder, and * crosses /.", glob);
  }
}

Changes watched_changes(const Checkout& checkout, const Tree& base_tree, const Snapshot& base,
                        const Snapshot& head, const WatchFlags& flags, std::vector<std::string>& notes) {
  const Watch watch = watch_of(checkout, {&base, &head}, flags);
  const std::vector<std::string> found = checkout.tree().find(watch.globs);
  const std::set<std::string> present(found.begin(), found.end());
  std::set<std::string> paths = present;
  for (std::string& path : base_tree.find(watch.globs)) paths.insert(std::move(path));
  require_matches(checkout, flags, paths);
  for (const std::string& glob : head.suite.watch) {
    if (!matches_a_path(globs_in(head.folder(), {glob}), present))
      notes.push_back(fmt::format("The suite watches '{}', which matches no file.", glob));
  }
  const std::vector<std::string> moved = moved_out_of(watch, base_tree, checkout.tree(), paths, present);
  paths.insert(moved.begin(), moved.end());
  Changes changes = source_changes(changed_sources(base_tree, checkout.tree(), {paths.begin(), paths.end()}),
                                   watch.patterns);
  add_unwatched(base, head, present, changes);
  for (const std::string& path : moved)
    changes.push_back(unwatching(path, "The file was moved to where its tolerances are no longer watched."));
  return changes;
}

}  // namespace opgate::audit
