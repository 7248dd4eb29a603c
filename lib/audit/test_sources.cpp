#include "audit/test_sources.h"

#include "audit/watched_files.h"

namespace opgate::audit {
namespace {

using FileAndLine = std::pair<std::string, int>;
using FileAndName = std::pair<std::string, std::string>;

/// The function behind a test's id, with its file from the top.
FileAndName function_of(const Snapshot& head, const std::string& id) {
  const std::size_t start = id.find('/') + 1;
  const std::size_t names = id.find("::");
  const std::string unparametrized = id.substr(0, id.find('[', names));
  return {repo::path_in(head.folder(), id.substr(start, names - start)),
          unparametrized.substr(unparametrized.rfind(':') + 1)};
}

/// What a run has seen of the tests' sources, and what it has reported of them itself.
class RunCoverage {
 public:
  RunCoverage(const Snapshot& head, const Result& run, const LimitChanges& known) {
    std::set<std::string_view> with_finding;
    std::set<FileAndName> weakened;
    for (const LimitChange& change : known) {
      const Finding& finding = change.finding;
      if (change.direction != Direction::looser) continue;
      with_finding.insert(finding.case_id);
      (finding.case_id.empty() ? explained_ : with_looser_tolerance_).insert(finding.file);
      if (finding.kind == FindingKind::check_weakened && origin_of(finding.case_id) == Origin::test)
        weakened.insert(function_of(head, finding.case_id));
    }
    for (const CaseResult& measured : run.cases) {
      if (!measured.is_test()) continue;
      const FileAndName function = function_of(head, measured.id);
      files_.insert(function.first);
      if (measured.status == CaseStatus::ok && !weakened.contains(function)) passing_.insert(function);
      if (measured.accuracy) add_comparisons(*measured.accuracy, with_finding.contains(measured.id));
    }
  }

  /// With the helper modules in the tests' folders, and the files there from which a test may have moved.
  [[nodiscard]] std::vector<std::string> files_to_read(const repo::Tree& base, const repo::Tree& head) const {
    std::set<std::string> globs;
    for (const std::string& file : files_) {
      const std::size_t end = file.find('/', std::min(file.find("test"), file.size()));
      if (end != std::string::npos) globs.insert(file.substr(0, end) + "/*.py");
    }
    const std::vector<std::string> found = head.find({globs.begin(), globs.end()});
    const std::set<std::string> present(found.begin(), found.end());
    std::set<std::string> paths = files_;
    for (const std::string& path : present) {
      const std::string stem = fs::path(path).stem();
      if (!stem.starts_with("test_") && !stem.ends_with("_test") && !stem.starts_with("bench"))
        paths.insert(path);
    }
    for (std::string& path : base.find({globs.begin(), globs.end()})) {
      if (!present.contains(path)) paths.insert(std::move(path));
    }
    std::erase_if(paths, [&](const std::string& path) {
      return explained_.contains(path) || !path.ends_with(".py") || path.starts_with("../");
    });
    return {paths.begin(), paths.end()};
  }

  /// A run shows skips and the tolerances of its comparisons, but not what else a test asserts.
  [[nodiscard]] bool misses(const LimitChange& change) const {
    const Finding& finding = change.finding;
    if (reported_.contains({finding.file, finding.line})) return false;
    if (finding.kind != FindingKind::tolerance_loosened)
      return !change.loses_cases && (change.test.empty() || passing_.contains({finding.file, change.test}));
    if (finding.variable.ends_with(" bound") || finding.variable == "equality") return true;
    return files_.contains(finding.file) && !with_looser_tolerance_.contains(finding.file) &&
           !recorded_.contains({finding.file, finding.line});
  }

 private:
  void add_comparisons(const Accuracy& accuracy, bool has_finding) {
    for (const OutputError& output : accuracy.outputs) {
      if (!output.comparison) continue;
      const TestComparison& comparison = *output.comparison;
      (has_finding ? reported_ : recorded_).emplace(comparison.file, comparison.line);
      if (has_finding && comparison.ignored) explained_.insert(comparison.helper_file);
      if (!has_finding) files_.insert({comparison.file, comparison.helper_file});
    }
  }

  std::set<std::string> files_;      ///< of the tests, and of their comparisons
  std::set<std::string> explained_;  ///< files whose whole change is reported already
  std::set<std::string> with_looser_tolerance_;
  std::set<FileAndName> passing_;  ///< tests that ran, and have no weakened check yet
  std::set<FileAndLine> recorded_;
  std::set<FileAndLine> reported_;  ///< the comparisons of tests that have a finding already
};

}  // namespace

LimitChanges changes_in_tests_that_ran(const repo::WorkTree& work_tree, const repo::Tree& base_tree,
                                       const Snapshot& head, const Result& run, const LimitChanges& known) {
  const RunCoverage coverage(head, run, known);
  LimitChanges changes =
      changes_in_sources(base_tree, work_tree.files(), coverage.files_to_read(base_tree, work_tree.files()),
                         {{}, tolerances::Patterns(head.suite.watch_patterns)});
  std::erase_if(changes, [&](const LimitChange& change) { return !coverage.misses(change); });
  return changes;
}

}  // namespace opgate::audit
