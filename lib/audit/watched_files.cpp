#include "audit/watched_files.h"

#include <algorithm>
#include <utility>

#include "support/encoding.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"
#include "tolerances/sites.h"

namespace opgate::audit {
namespace {

bool matches_a_path(const std::vector<std::string>& globs, const std::set<std::string>& paths) {
  return std::ranges::any_of(paths, [&](const std::string& path) { return passes_filters(globs, path); });
}

std::vector<std::string> globs_of_flags(const repo::WorkTree& work_tree, std::vector<std::string> globs) {
  for (std::string& glob : globs) {
    const std::string given = std::exchange(glob, work_tree.from_top(glob));
    if (work_tree.objects() != nullptr && (glob + "/").starts_with("../"))
      fail("--watch '{}' lies outside the repository, so it has no earlier version.", given);
  }
  return repo::globs_in("", globs);
}

LimitChange unwatching(const std::string& path, std::string message) {
  return {Direction::looser,
          {.kind = FindingKind::check_weakened,
           .message = std::move(message),
           .metric = Metric::watch,
           .file = path}};
}

std::size_t count_tolerances(const tolerances::ParsedSource& source, const tolerances::Patterns& patterns) {
  const std::vector<tolerances::Site> sites = tolerances::scan_source(source, patterns).sites;
  return static_cast<std::size_t>(std::ranges::count_if(sites, [](const tolerances::Site& site) {
    return site.form != tolerances::Site::Form::exact && site.is_tolerance();
  }));
}

/// The files with tolerances that a change moved to where no glob reaches, under their old names.
std::vector<std::string> moved_out_of(const WatchedFiles& watch, const repo::Tree& before,
                                      const repo::Tree& after, const std::set<std::string>& watched,
                                      const std::set<std::string>& present) {
  const auto has_tolerance = [&](const repo::Tree& tree, const std::string& path) {
    return count_tolerances(tolerances::ParsedSource(path, tree.read(path).value_or("")), watch.patterns) > 0;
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
                   LimitChanges& changes) {
  const std::vector<std::string> before = repo::globs_in(base.folder(), base.suite.watch);
  const std::vector<std::string> after = repo::globs_in(head.folder(), head.suite.watch);
  for (const std::string& path : present) {
    if (before.empty() || !passes_filters(before, path) || (!after.empty() && passes_filters(after, path)))
      continue;
    changes.push_back(unwatching(path, "The suite no longer watches this file's tolerances."));
  }
}

bool is_binary(std::string_view bytes) {
  const bool utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  return !utf16 && bytes.find('\0') != std::string_view::npos;
}

void note_coverage(const repo::Tree& tree, const std::set<std::string>& paths,
                   const tolerances::Patterns& patterns, std::vector<std::string>& notes) {
  std::size_t found = 0;
  std::vector<std::string> unread;
  for (const std::string& path : paths) {
    const std::string bytes = tree.read(path).value_or("");
    if (is_binary(bytes)) {
      unread.push_back(path + " (not text)");
      continue;
    }
    const std::string text = decode_text(bytes, path);
    const tolerances::ParsedSource source(path, text);
    found += count_tolerances(source, patterns);
    if (const std::optional<int> line = tolerances::line_of_lone_bracket(source.tokens))
      unread.push_back(fmt::format("{} (the bracket on line {} has no partner)", path, *line));
  }
  notes.push_back(fmt::format("The watch found {} in {}.", format_count(found, "tolerance"),
                              format_count(paths.size(), "file")));
  constexpr std::size_t most_named = 20;
  const std::size_t count = unread.size();
  unread.resize(std::min(count, most_named));
  if (count > 0)
    notes.push_back(fmt::format("The watch could not read {}: {}{}.", format_count(count, "file"),
                                join(unread, ", "), count > most_named ? ", ..." : ""));
}

}  // namespace

LimitChanges changes_in_sources(const repo::Tree& before, const repo::Tree& after,
                                const std::vector<std::string>& paths, const WatchedFiles& watch) {
  std::vector<tolerances::SourceFile> files;
  for (const std::string& path : paths) {
    std::string old_bytes = before.read(path).value_or("");
    std::string new_bytes = after.read(path).value_or("");
    if (old_bytes == new_bytes || is_binary(old_bytes)) continue;
    if (is_binary(new_bytes)) new_bytes.clear();
    files.push_back({path, decode_text(std::move(old_bytes), path), decode_text(std::move(new_bytes), path)});
  }
  return tolerances::source_changes(files, watch.patterns, [&] {
    std::vector<tolerances::SourceFile> others;
    for (const std::string& path :
         watch.globs.empty() ? std::vector<std::string>() : after.find(watch.globs)) {
      std::string bytes = std::ranges::count(files, path, &tolerances::SourceFile::path) > 0
                              ? ""
                              : after.read(path).value_or("");
      if (!bytes.empty() && !is_binary(bytes))
        others.push_back({.path = path, .after = decode_text(std::move(bytes), path)});
    }
    return others;
  });
}

WatchedFiles watched_files(const repo::WorkTree& work_tree, const std::vector<const Snapshot*>& snapshots,
                           const WatchedFileFlags& flags) {
  std::vector<std::string> globs = globs_of_flags(work_tree, flags.globs);
  std::set<std::string> patterns(flags.patterns.begin(), flags.patterns.end());
  for (const Snapshot* snapshot : snapshots) {
    append(globs, repo::globs_in(snapshot->folder(), snapshot->suite.watch));
    patterns.insert(snapshot->suite.watch_patterns.begin(), snapshot->suite.watch_patterns.end());
  }
  return {std::move(globs), tolerances::Patterns({patterns.begin(), patterns.end()})};
}

void require_matches(const repo::WorkTree& work_tree, const WatchedFileFlags& flags,
                     const std::set<std::string>& paths) {
  for (const std::string& glob : flags.globs) {
    if (!matches_a_path(globs_of_flags(work_tree, {glob}), paths))
      fail("--watch '{}' matches no file. It starts in the current folder, and * crosses /.", glob);
  }
}

LimitChanges watched_changes(const repo::WorkTree& work_tree, const repo::Tree& base_tree,
                             const Snapshot& base, const Snapshot& head, const WatchedFileFlags& flags,
                             std::vector<std::string>& notes) {
  const WatchedFiles watch = watched_files(work_tree, {&base, &head}, flags);
  const std::vector<std::string> found = work_tree.files().find(watch.globs);
  const std::set<std::string> present(found.begin(), found.end());
  std::set<std::string> paths = present;
  for (std::string& path : base_tree.find(watch.globs)) paths.insert(std::move(path));
  require_matches(work_tree, flags, paths);
  for (const std::string& glob : head.suite.watch) {
    if (!matches_a_path(repo::globs_in(head.folder(), {glob}), present))
      notes.push_back(fmt::format("The suite watches '{}', which matches no file.", glob));
  }
  const std::vector<std::string> moved = moved_out_of(watch, base_tree, work_tree.files(), paths, present);
  paths.insert(moved.begin(), moved.end());
  LimitChanges changes =
      changes_in_sources(base_tree, work_tree.files(), {paths.begin(), paths.end()}, watch);
  if (!present.empty()) note_coverage(work_tree.files(), present, watch.patterns, notes);
  add_unwatched(base, head, present, changes);
  for (const std::string& path : moved)
    changes.push_back(unwatching(path, "The file was moved to where its tolerances are no longer watched."));
  return changes;
}

}  // namespace opgate::audit
