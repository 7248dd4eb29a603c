#include "audit/log.h"

#include <algorithm>
#include <set>

#include "audit/acceptances.h"
#include "audit/comparison.h"
#include "judge/accept.h"
#include "judge/findings.h"
#include "judge/wording.h"
#include "report/units.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

struct CommitChanges {
  std::shared_ptr<const Commit> commit;
  std::vector<LogEntry> entries;
  std::vector<Acceptance> acceptances;  ///< that it added
};

std::optional<double> error_on_record(const Snapshot& snapshot, const std::string& id) {
  std::optional<double> largest;
  for (const auto& [name, baseline] : snapshot.baselines) {
    const CaseResult* measured = baseline.find(id);
    const OutputError* worst =
        measured != nullptr && measured->accuracy ? measured->accuracy->worst() : nullptr;
    if (worst != nullptr) largest = std::max(largest, std::optional(worst->rel_l2.value));
  }
  return largest;
}

Change change_of(const Acceptance& acceptance, const std::string& file) {
  const std::string size = acceptance.up_to ? "up to " + judge::percent(*acceptance.up_to) : "of any size";
  return {Direction::looser,
          {.kind = acceptance.finding,
           .case_id = acceptance.cases,
           .message = fmt::format("The finding {} was accepted, {}.", name_of(acceptance.finding), size),
           .metric = "accept",
           .size = acceptance.up_to,
           .file = file,
           .line = acceptance.line,
           .accepted = true,
           .reason = acceptance.reason}};
}

class LogReader {
 public:
  LogReader(Checkout& checkout, const LogRequest& request)
      : checkout_(checkout),
        objects_(checkout.require_objects("opgate audit --log")),
        request_(request),
        head_(objects_.git().commit("HEAD")),
        suite_paths_(suite_paths(checkout)),
        watch_(present_watch()) {}

  Log run() && {
    std::vector<CommitChanges> commits;
    const std::vector<std::string> present = checkout_.tree().find(watch_.globs);
    std::set<std::string> paths(present.begin(), present.end());
    for (Commit& commit : commits_touching(objects_.git(), range(), all_globs())) {
      paths.insert(commit.files.begin(), commit.files.end());
      if (commit.date >= request_.since_date)
        commits.push_back(read(std::make_shared<const Commit>(std::move(commit))));
    }
    require_matches(checkout_, request_.watch, paths);
    std::map<std::string_view, CommitChanges*> by_id;
    for (CommitChanges& one : commits) by_id.emplace(one.commit->id, &one);
    for (CommitChanges& one : commits) {
      if (one.commit->parents.size() > 1 && !(one.entries.empty() && one.acceptances.empty()))
        settle_merge(one, by_id);
    }
    for (CommitChanges& one : commits) add_selected(one);
    if (objects_.git().output({"rev-parse", "--is-shallow-repository"}) == "true")
      log_.notes.emplace_back(
          "This clone is shallow, so the log is cut short. "
          "Fetch the rest with: git fetch --unshallow origin");
    return std::move(log_);
  }

 private:
  [[nodiscard]] std::string range() const {
    return request_.since_commit.empty() ? head_ : request_.since_commit + ".." + head_;
  }

  Watch present_watch() {
    Snapshot present{checkout_.suite_file()};
    try {
      present.suite = checkout_.reader().read_suite(checkout_.tree(), checkout_.suite_file());
    } catch (const Error&) {
      present = checkout_.at(head_, checkout_.suite_file(), log_.notes);
    }
    Watch watch = watch_of(checkout_, {&present}, request_.watch);
    for (const std::string& path : suite_paths_) {  // the tests may have moved with the suite
      for (std::string& glob : globs_in(folder_of(path), present.suite.watch)) {
        if (std::ranges::count(watch.globs, glob) == 0) watch.globs.push_back(std::move(glob));
      }
    }
    return watch;
  }

  [[nodiscard]] std::vector<std::string> rule_globs() const {
    std::vector<std::string> globs = suite_paths_;
    for (const std::string& path : suite_paths_)
      globs.push_back(path_in(folder_of(path), "baselines/*.json"));
    return globs;
  }

  [[nodiscard]] std::vector<std::string> all_globs() const {
    std::vector<std::string> globs = rule_globs();
    globs.insert(globs.end(), watch_.globs.begin(), watch_.globs.end());
    return globs;
  }

  std::string suite_path_at(const std::string& commit) {
    const auto exists = [&](const std::string& path) {
      return objects_.file(commit + ":" + path).has_value();
    };
    const auto found = std::find_if(suite_paths_.begin(), suite_paths_.end() - 1, exists);
    return *found;
  }

  void add_rule_changes(CommitChanges& found) {
    const Commit& commit = *found.commit;
    std::vector<std::string> problems;
    const Snapshot after = checkout_.at(commit.id, suite_path_at(commit.id), problems);
    std::vector<std::string> inherited;  // each is noted at the commit that brought it
    const Snapshot before =
        commit.parents.empty()
            ? Snapshot{}
            : checkout_.at(commit.parents.front(), suite_path_at(commit.parents.front()), inherited);
    if (problems.size() > inherited.size())
      log_.notes.insert(log_.notes.end(), problems.begin(), problems.end());
    for (Change& change : compare({before, after, request_.catalog, {}, {}, request_.only_device})) {
      const std::optional<double> error = error_on_record(after, change.finding.case_id);
      found.entries.push_back({found.commit, std::move(change), error});
    }
    found.acceptances = added_acceptances(before.suite.acceptances, after.suite.acceptances);
    for (const Acceptance& acceptance : found.acceptances) {
      if (!judge::is_loosening(acceptance.finding))
        found.entries.push_back({found.commit, change_of(acceptance, after.suite_file)});
    }
  }

  void add_source_changes(CommitChanges& found) {
    const Commit& commit = *found.commit;
    if (watch_.globs.empty() || commit.parents.empty()) return;
    std::vector<std::string> paths = commit.files;
    std::erase_if(paths, [&](const std::string& path) { return !passes_filters(watch_.globs, path); });
    const auto files =
        changed_sources(CommitTree(objects_, commit.parents.front()), CommitTree(objects_, commit.id), paths);
    for (Change& change : source_changes(files, watch_.patterns))
      found.entries.push_back({found.commit, std::move(change)});
  }

  CommitChanges read(std::shared_ptr<const Commit> commit) {
    CommitChanges found{std::move(commit)};
    const std::vector<std::string>& files = found.commit->files;
    try {
      add_source_changes(found);
      if (std::any_of(files.begin(), files.end(),
                      [globs = rule_globs()](const auto& path) { return passes_filters(globs, path); }))
        add_rule_changes(found);
    } catch (const Error& error) {
      log_.notes.push_back(fmt::format("The commit {} is passed over. {}",
                                       report::short_commit(found.commit->id), error.what()));
    }
    return found;
  }

  /// A merge answers only for what none of the commits that it brings did. They share their acceptances.
  void settle_merge(CommitChanges& merge, const std::map<std::string_view, CommitChanges*>& by_id) const {
    const auto key_of_entry = [](const LogEntry& entry) {
      const Finding& finding = entry.change.finding;
      return fmt::format("{}\n{}\n{}\n{}", finding.case_id, finding.file, finding.metric,
                         finding.after.value_or(-1));
    };
    const Commit& commit = *merge.commit;
    std::set<std::string> brought;
    for (const std::string& id :
         split(objects_.git().output({"rev-list", commit.parents.front() + ".." + commit.id}), '\n')) {
      const auto side = by_id.find(id);
      if (side == by_id.end() || id == commit.id) continue;
      for (const LogEntry& entry : side->second->entries) brought.insert(key_of_entry(entry));
      std::vector<Acceptance>& theirs = side->second->acceptances;
      theirs.insert(theirs.end(), merge.acceptances.begin(), merge.acceptances.end());
    }
    std::erase_if(merge.entries,
                  [&](const LogEntry& entry) { return brought.contains(key_of_entry(entry)); });
  }

  void add_selected(CommitChanges& one) {
    for (LogEntry& entry : one.entries) {
      Finding& finding = entry.change.finding;
      const std::string& subject = judge::subject_of(finding);
      const auto is_named = [&](const std::string& filter) {
        return finding.metric == "accept" && glob_match(subject, filter);
      };
      if (!passes_filters(request_.filters, subject) &&
          std::none_of(request_.filters.begin(), request_.filters.end(), is_named))
        continue;
      if (entry.change.direction == Direction::looser && !finding.accepted)
        judge::accept_if_covered(finding, one.acceptances);
      log_.entries.push_back(std::move(entry));
    }
  }

  Checkout& checkout_;
  GitObjects& objects_;
  const LogRequest& request_;
  Log log_;
  std::string head_;
  std::vector<std::string> suite_paths_;
  Watch watch_;
};

}  // namespace

Log read_log(Checkout& checkout, const LogRequest& request) {
  return LogReader(checkout, request).run();
}

Log condensed(Log log) {
  std::vector<LogEntry> kept;
  std::map<std::tuple<const Commit*, std::string, Direction>, std::pair<std::size_t, std::set<std::string>>>
      groups;
  for (LogEntry& entry : log.entries) {
    const Direction direction = entry.change.direction;
    const Finding& finding = entry.change.finding;
    if (direction == Direction::looser || direction == Direction::tighter) {
      kept.push_back(std::move(entry));
      continue;
    }
    auto& [place, cases] =
        groups
            .try_emplace({entry.commit.get(), finding.file, direction}, kept.size(), std::set<std::string>())
            .first->second;
    cases.insert(finding.case_id);
    if (place == kept.size()) {
      kept.push_back(std::move(entry));
      continue;
    }
    const std::string count = report::format_count(cases.size(), "case");
    kept[place].error.reset();
    kept[place].change.finding = {.kind = finding.kind,
                                  .message = direction == Direction::added
                                                 ? "Added: " + count + "."
                                                 : "Recorded anew, within the thresholds: " + count + ".",
                                  .file = finding.file};
  }
  log.entries = std::move(kept);
  return log;
}

}  // namespace opgate::audit
