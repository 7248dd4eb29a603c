#include "audit/test_sources.h"

#include "audit/watched_files.h"
#include "support/encoding.h"
#include "tolerances/sites.h"

namespace opgate::audit {
namespace {

bool is_bound(std::string_view tolerance) {
  return tolerance.ends_with(" bound");
}

/// The line of each bound that the file writes out.
std::multiset<int> lines_of_bounds(const repo::Tree& tree, const std::string& path,
                                   const tolerances::Patterns& patterns) {
  const std::string text = decode_text(tree.read(path).value_or(""), path);
  std::multiset<int> lines;
  for (const tolerances::Site& site : scan_source(tolerances::ParsedSource(path, text), patterns).sites) {
    if (is_bound(site.name)) lines.insert(site.amount.line);
  }
  return lines;
}

}  // namespace

LimitChanges changes_in_tests_that_ran(const repo::WorkTree& work_tree, const repo::Tree& base_tree,
                                       const Snapshot& head, const Result& run, const LimitChanges& known) {
  std::set<std::string> paths;
  std::set<std::string> explained;  // files whose change the run has shown
  std::set<std::pair<std::string, int>> recorded;
  std::set<std::pair<std::string, int>> reported;  // the comparisons of tests that have a finding already
  std::set<std::string_view> weakened;
  for (const LimitChange& change : known) {
    if (change.direction != Direction::looser) continue;
    weakened.insert(change.finding.case_id);
    explained.insert(change.finding.file);
  }
  for (const CaseResult& measured : run.cases) {
    if (!measured.is_test()) continue;
    const std::size_t start = measured.id.find('/') + 1;
    paths.insert(repo::path_in(head.folder(), measured.id.substr(start, measured.id.find("::") - start)));
    if (!measured.accuracy) continue;
    const bool has_finding = weakened.contains(measured.id);
    for (const OutputError& output : measured.accuracy->outputs) {
      if (!output.comparison) continue;
      (has_finding ? reported : recorded).emplace(output.comparison->file, output.comparison->line);
      if (has_finding && output.comparison->ignored) explained.insert(output.comparison->helper_file);
      if (!has_finding) paths.insert({output.comparison->file, output.comparison->helper_file});
    }
  }
  std::erase_if(paths, [&](const std::string& path) {
    return explained.contains(path) || !path.ends_with(".py") || path.starts_with("../");
  });
  const tolerances::Patterns patterns(head.suite.watch_patterns);
  LimitChanges changes =
      changes_in_sources(base_tree, work_tree.files(), {paths.begin(), paths.end()}, {{}, patterns});
  const auto touches_bound = [&](const Finding& finding) {
    const std::multiset<int> now = lines_of_bounds(work_tree.files(), finding.file, patterns);
    return now.contains(finding.line) ||
           now.size() < lines_of_bounds(base_tree, finding.file, patterns).size();
  };
  // The run has shown skips and the tolerances of its comparisons, but not what a test does with a result.
  std::erase_if(changes, [&](const LimitChange& change) {
    const Finding& finding = change.finding;
    if (reported.contains({finding.file, finding.line})) return true;
    const bool is_recorded = recorded.contains({finding.file, finding.line});
    if (finding.kind == FindingKind::tolerance_loosened) return is_recorded && !is_bound(finding.variable);
    return finding.metric != Metric::output || !(is_recorded || touches_bound(finding));
  });
  return changes;
}

}  // namespace opgate::audit
