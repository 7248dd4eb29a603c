#include "tolerances/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "support/text.h"
#include "text/units.h"
#include "tolerances/sites.h"

namespace opgate::tolerances {
namespace {

/// What two sites must share, besides their name and unit, to be taken for one.
struct Likeness {
  bool file, scope, statement, value;
};

/// From the surest to the loosest. Each way is first tried with equal values, so that a line which only moved
/// or was reworded is never paired with another's value.
constexpr Likeness likenesses[] = {
    {true, true, true, true},   {true, true, true, false},   // in place
    {false, true, true, true},  {false, true, true, false},  // its function went to another file
    {false, false, true, true},                              // it went to another function
    {true, true, false, true},  {true, true, false, false},  // the rest of its statement changed
    {true, false, true, false},                              // its function was renamed
};

std::string key_under(const Likeness& likeness, const Site& site) {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", lowercase(site.name), site.amount.unit,
                     likeness.file ? site.file : "", likeness.scope ? site.scope : "",
                     likeness.statement ? site.statement : "",
                     likeness.value ? fmt::format("{:.9e}", site.amount.value) : "");
}

bool is_looser(const Site& one, const Site& other) {
  return one.looser == Looser::up ? one.amount.value > other.amount.value
                                  : one.amount.value < other.amount.value;
}

bool counts_digits(const std::string& name) {
  const std::vector<std::string> words = words_in_name(name);
  return std::ranges::any_of(words, [](const std::string& word) {
    return word == "decimal" || word == "places" || word == "significant" || word == "digits";
  });
}

LimitChange site_change(const Site* before, const Site& after, std::string message) {
  const std::optional<double> old_value =
      before != nullptr ? std::optional(before->amount.value) : std::nullopt;
  LimitChange change =
      figure_change(FindingKind::tolerance_loosened, Metric::none, old_value, after.amount.value);
  change.finding.variable = after.name;
  const bool up = !old_value || after.amount.value > *old_value;
  change.direction =
      !old_value || up == (after.looser == Looser::up) ? Direction::looser : Direction::tighter;
  if (after.looser == Looser::down && old_value) {
    // One decimal place fewer lets ten times as much through; other such figures count by their ratio.
    const bool digits = counts_digits(after.name);
    change.finding.size =
        digits ? std::pow(10.0, *old_value - after.amount.value) - 1 : *old_value / after.amount.value - 1;
    if (!std::isfinite(*change.finding.size)) change.finding.size.reset();
  }
  change.finding.message = std::move(message);
  change.finding.file = after.file;
  change.finding.line = after.amount.line;
  return change;
}

std::string moved_message(const Site& before, const Site& after) {
  const double from = before.amount.value;
  const double to = after.amount.value;
  const std::string moved = after.looser == Looser::up
                                ? prose::how_it_moved(from, to)
                                : fmt::format("{} from {} to {}", to > from ? "raised" : "lowered",
                                              prose::figure(from), prose::figure(to));
  std::string_view cause;
  if (before.form == Site::Form::fallback) cause = ", in place of the assertion's default";
  if (before.form == Site::Form::exact) cause = ", where equality was demanded";
  if (after.form == Site::Form::fallback) cause = ", since the assertion's default now holds";
  return fmt::format("The test's {} was {}{}.", after.name, moved, cause);
}

/// Pairs each site of the base with its counterpart in the head, and reports the pairs whose values differ.
class SiteMatcher {
 public:
  void add(const SourceFile& file, const Patterns& patterns) {
    SourceScan before = scan_source(file.path, file.before, patterns);
    for (Site& site : before.sites) before_.push_back({std::move(site)});
    for (Site& site : scan_source(file.path, file.after, patterns).sites) after_.push_back({std::move(site)});
    plain_calls_[file.path] = std::move(before.plain_calls);
  }

  LimitChanges run() && {
    for (const Likeness& likeness : likenesses) match(likeness);
    for (const Entry& entry : before_) {
      if (entry.site.form == Site::Form::assignment)
        remember_loosest(assignments_, key_in_scope(entry.site), entry);
      if (entry.site.amount.unit.empty()) remember_loosest(numbers_, key_in_statement(entry.site), entry);
    }
    for (const Entry& entry : after_) {
      if (!entry.matched) check_unmatched(entry.site);
    }
    add_changes_by_alias();
    return std::move(changes_);
  }

 private:
  struct Entry {
    Site site;
    bool matched = false;
  };

  using Loosest = std::map<std::string, const Entry*>;

  static std::string key_in_scope(const Site& site) { return key_under({true, true, false, false}, site); }

  static std::string key_in_statement(Site site) {
    site.amount.unit.clear();
    return key_under({true, true, true, false}, site);
  }

  static void remember_loosest(Loosest& kept, const std::string& key, const Entry& entry) {
    const Entry*& loosest = kept.try_emplace(key, &entry).first->second;
    if (is_looser(entry.site, loosest->site)) loosest = &entry;
  }

  void match(const Likeness& likeness) {
    // Tests demand equality of all sorts of things, so such a statement is followed only as it stands.
    const auto takes_part = [&](const Entry& entry) {
      return !entry.matched && (likeness.statement || entry.site.form != Site::Form::exact);
    };
    std::map<std::string, std::deque<Entry*>> waiting;
    for (Entry& entry : before_) {
      if (takes_part(entry)) waiting[key_under(likeness, entry.site)].push_back(&entry);
    }
    for (Entry& entry : after_) {
      const auto twins = takes_part(entry) ? waiting.find(key_under(likeness, entry.site)) : waiting.end();
      if (twins == waiting.end() || twins->second.empty()) continue;
      Entry& twin = *twins->second.front();
      twins->second.pop_front();
      twin.matched = entry.matched = true;
      if (likeness.value) continue;
      LimitChange change = site_change(&twin.site, entry.site, moved_message(twin.site, entry.site));
      if (!entry.site.alias.empty() && entry.site.alias == twin.site.alias) {
        by_alias_.emplace_back(entry.site.alias, std::move(change));
      } else {
        changes_.push_back(std::move(change));
      }
    }
  }

  /// Where both sides read `atol=ATOL`, the change shows once: at ATOL if it was seen there, else at its use.
  void add_changes_by_alias() {
    std::map<std::pair<std::string, Direction>, std::set<std::string>> shown;
    for (const LimitChange& change : changes_)
      shown[{change.finding.file, change.direction}].insert(change.finding.variable);
    for (auto& [alias, change] : by_alias_) {
      std::set<std::string>& names = shown[{change.finding.file, change.direction}];
      const auto is_used = [&text = alias](const std::string& name) {
        return text.find(name) != std::string::npos;
      };
      const bool seen = std::ranges::any_of(names, is_used);
      names.insert(seen ? change.finding.variable : alias);  // one name may be made from another
      if (!seen) changes_.push_back(std::move(change));
    }
  }

  /// A site without a counterpart is fine in a new test. In an existing test it is a loosening where it
  /// overrides an earlier value or an assertion's default.
  void check_unmatched(const Site& site) {
    const auto assigned = assignments_.find(key_in_scope(site));
    if (site.form == Site::Form::assignment && assigned != assignments_.end()) {
      const Site& earlier = assigned->second->site;
      if (is_looser(site, earlier))
        changes_.push_back(site_change(&earlier, site, moved_message(earlier, site)));
    } else if (const auto number = numbers_.find(key_in_statement(site)); number != numbers_.end()) {
      check_expression(*number->second, site);
    } else if (site.form == Site::Form::argument && site.amount.unit.empty() && site.amount.value != 0 &&
               plain_calls_[site.file].contains({site.scope, site.statement})) {
      changes_.push_back(site_change(
          nullptr, site,
          fmt::format("The test now passes {}={}, where it left that to a default that may be tighter.",
                      site.name, prose::figure(site.amount.value))));
    }
  }

  /// A plain number was replaced by an expression. Only a run could tell its value, so the numbers in it
  /// decide.
  void check_expression(const Entry& number, const Site& site) {
    const Site& earlier = number.site;
    const std::string was =
        fmt::format("The test's {} was {}", site.name, prose::figure(earlier.amount.value));
    const std::string figure = prose::figure(site.amount.value);
    if (site.one_of_several) {
      if (is_looser(site, earlier))
        changes_.push_back(
            site_change(&earlier, site, fmt::format("{}, and its expression now holds {}.", was, figure)));
      return;
    }
    // A bare name is most often the same number, moved to another file.
    if (number.matched || site.amount.unit.empty() || site.amount.value == 1 || is_looser(earlier, site))
      return;
    changes_.push_back(site_change(
        nullptr, site,
        fmt::format("{}, and is now {} scaled by {}, which may be looser.", was, figure, site.amount.unit)));
  }

  std::vector<Entry> before_;
  std::vector<Entry> after_;
  std::map<std::string, decltype(SourceScan::plain_calls)> plain_calls_;
  Loosest assignments_;  ///< of the base, by name and scope
  Loosest numbers_;      ///< the base's plain numbers, by name and statement
  LimitChanges changes_;
  std::vector<std::pair<std::string, LimitChange>> by_alias_;
};

}  // namespace

LimitChanges source_changes(const std::vector<SourceFile>& files, const Patterns& patterns) {
  SiteMatcher matcher;
  for (const SourceFile& file : files) matcher.add(file, patterns);
  return std::move(matcher).run();
}

}  // namespace opgate::tolerances
