#include "tolerances/moved_sites.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <utility>

#include "support/lists.h"
#include "support/text.h"
#include "text/units.h"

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
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", lowercase(site.name), site.amount.unit + join(site.row, ","),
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
    if (!std::isfinite(*change.finding.size) || after.amount.value < 0) change.finding.size.reset();
  }
  if (before != nullptr && before->is_guess) change.finding.before.reset();
  if (after.is_guess) change.finding.after.reset();
  if (!change.finding.before || !change.finding.after) change.finding.size.reset();
  change.finding.message = std::move(message);
  change.finding.file = after.file;
  change.finding.line = after.amount.line;
  return change;
}

std::string moved_message(const Site& before, const Site& after) {
  const double from = before.amount.value;
  const double to = after.amount.value;
  if (before.is_guess || after.is_guess) {
    const auto words = [](const Site& site) {
      return site.is_guess ? std::string("the assertion's default") : prose::figure(site.amount.value);
    };
    return fmt::format(
        "The test's {} was {}, and is now {}. The default depends on the dtype, so the size of that is "
        "unknown.",
        after.name, words(before), words(after));
  }
  const std::string moved = after.looser == Looser::up
                                ? prose::how_it_moved(from, to)
                                : fmt::format("{} from {} to {}", to > from ? "raised" : "lowered",
                                              prose::figure(from), prose::figure(to));
  std::string_view cause;
  if (before.form == Site::Form::fallback) cause = ", in place of the assertion's default";
  if (before.form == Site::Form::exact) cause = ", where equality was demanded";
  if (before.owner != after.owner) cause = ", in place of what the class inherited";
  if (before.row != after.row) cause = ", in a row that was rewritten";
  if (after.form == Site::Form::fallback) cause = ", since the assertion's default now holds";
  return fmt::format("The test's {} was {}{}.", after.name, moved, cause);
}

/// A dtype or a model tells more about a row's tolerance than its sizes do.
std::size_t likeness_of_rows(const Site& one, const Site& other) {
  std::size_t likeness = 0;
  for (const std::string& value : one.row) {
    const bool is_size = value.find_first_not_of("0123456789.e-(),") == std::string::npos;
    if (contains(other.row, value)) likeness += is_size ? 1 : one.row.size();
  }
  return likeness;
}

/// Pairs each site of the base with its counterpart in the head, and reports the pairs whose values differ.
class SiteMatcher {
 public:
  SiteMatcher(std::vector<SourceScan> before, std::vector<SourceScan> after) {
    for (SourceScan& scan : before) {
      for (Site& site : std::exchange(scan.sites, {})) before_.push_back({std::move(site)});
      bases_[scan.file] = scan;
    }
    for (SourceScan& scan : after) {
      for (Site& site : scan.sites) after_.push_back({std::move(site)});
      head_bindings_[scan.file] = std::move(scan.bindings);
    }
  }

  LimitChanges run() && {
    for (const Likeness& likeness : likenesses) match(likeness);
    match_rewritten_rows(&Site::name);
    match_rewritten_rows([](const Site& site) { return std::to_string(site.column); });  // it was renamed
    for (const Entry& entry : before_) {
      const Site& site = entry.site;
      if (!entry.matched && site.form < Site::Form::fallback)
        replaced_in_.insert({site.file, site.scope, site.statement});
      if (!site.is_tolerance()) continue;
      if (site.form == Site::Form::assignment) remember_loosest(assignments_, key_in_scope(site), entry);
      if (site.amount.unit.empty() && site.column == 0)
        remember_loosest(numbers_, key_in_statement(site), entry);
      if (!site.amount.unit.empty() && (!entry.matched || !names_.contains(key_in_statement(site))))
        names_[key_in_statement(site)] = &entry;
      if (site.form != Site::Form::returned || !site.amount.unit.empty()) continue;
      last_returned_[site.file + site.scope] = &entry;
      if (site.is_virtual) inherited_.try_emplace(site.name, &entry);
    }
    for (const Entry& entry : after_) {
      if (entry.site.is_virtual && entry.site.amount.unit.empty())
        inherited_.try_emplace(entry.site.name, &entry);
    }
    for (const Entry& entry : after_) {
      if (!entry.matched) check_unmatched(entry.site);
    }
    for (const Site* site : widened_) check_widened(*site);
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
      if (!twin.site.is_tolerance()) continue;
      if (likeness.value && entry.site.alternatives > twin.site.alternatives) widened_.push_back(&entry.site);
      if (likeness.value) continue;
      LimitChange change = site_change(&twin.site, entry.site, moved_message(twin.site, entry.site));
      if (!entry.site.alias.empty() && entry.site.alias == twin.site.alias) {
        by_alias_.emplace_back(entry.site.alias, std::move(change));
      } else {
        changes_.push_back(std::move(change));
      }
    }
  }

  /// Rows that are left over on both sides of one table are paired, the most alike first.
  void match_rewritten_rows(const std::function<std::string(const Site&)>& column_of) {
    std::map<std::string, std::pair<std::vector<Entry*>, std::vector<Entry*>>> tables;
    const auto key_of = [&](const Site& site) {
      return site.file + site.scope + "\n" + column_of(site) + site.amount.unit;
    };
    std::map<std::string, std::vector<Entry*>> kept;
    for (Entry& entry : before_) {
      if (entry.site.column > 0 && !entry.matched) tables[key_of(entry.site)].first.push_back(&entry);
    }
    for (Entry& entry : after_) {
      if (entry.site.column > 0)
        (entry.matched ? kept[key_of(entry.site)] : tables[key_of(entry.site)].second).push_back(&entry);
    }
    for (auto& [key, sides] : tables) {
      for (Entry* old_row : sides.first) {
        const auto rank = [&](const Entry* row) {
          return std::tuple(likeness_of_rows(old_row->site, row->site), !is_looser(row->site, old_row->site),
                            !row->matched);
        };
        const auto best = std::ranges::max_element(sides.second, {}, rank);
        if (best == sides.second.end()) break;
        const Site& now = (*best)->site;
        old_row->matched = true;
        const auto is_more_alike = [&](const Entry* row) {
          return likeness_of_rows(old_row->site, row->site) >=
                 likeness_of_rows(old_row->site, now) + std::max<std::size_t>(now.row.size(), 2);
        };
        if (std::ranges::any_of(kept[key], is_more_alike)) continue;
        if (!std::exchange((*best)->matched, true) && now.amount.value != old_row->site.amount.value)
          changes_.push_back(site_change(&old_row->site, now, moved_message(old_row->site, now)));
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
    if (site.column > 0) return;
    const auto assigned = assignments_.find(key_in_scope(site));
    if (site.form == Site::Form::returned) {
      check_returned(site);
    } else if (site.form == Site::Form::assignment && assigned != assignments_.end()) {
      report_if_looser(assigned->second->site, site);
    } else if (site.form == Site::Form::assignment && is_bound_once_more(site)) {
      check_override(site);
    } else if (const auto number = numbers_.find(key_in_statement(site)); number != numbers_.end()) {
      check_expression(*number->second, site);
    } else if (const auto name = names_.find(key_in_statement(site)); name != names_.end()) {
      check_in_place_of_name(*name->second, site);
    } else if (site.form == Site::Form::argument && site.amount.unit.empty() && site.amount.value != 0 &&
               !site.bounds_unknown && is_added_to_old_call(site)) {
      changes_.push_back(site_change(
          nullptr, site,
          fmt::format("The test now passes {}={}, where it left that to a default that may be tighter.",
                      site.name, prose::figure(site.amount.value))));
    }
  }

  bool is_bound_once_more(const Site& site) {
    const int before = bases_[site.file].bindings[{site.scope, site.name}];
    return before > 0 && head_bindings_[site.file][{site.scope, site.name}] > before;
  }

  /// The earlier value came from a table, a parameter or a call.
  void check_override(Site site) {
    if (!site.amount.unit.empty() || site.amount.value <= (site.scales ? 1 : 0) ||
        site.looser == Looser::down)
      return;
    Site earlier = site;
    earlier.amount = {1, site.name};
    if (const std::optional<Site> known = resolved(earlier, before_, false); known && !site.scales)
      return report_if_looser(*known, site);
    if (site.scales) site.amount.unit = site.name;
    earlier.amount.unit = "worked out at run time";
    report_unknown(earlier, site);
  }

  /// The base has the statement, and any other tolerances that it gave are still there.
  bool is_added_to_old_call(const Site& site) {
    return bases_[site.file].calls.contains({site.scope, site.statement}) &&
           !replaced_in_.contains({site.file, site.scope, site.statement});
  }

  void report_if_looser(const Site& earlier, const Site& site) {
    if (is_looser(site, earlier))
      changes_.push_back(site_change(&earlier, site, moved_message(earlier, site)));
  }

  void report_unknown(const Site& earlier, Site site) {
    const auto words = [](const Amount& amount) {
      if (amount.unit.empty()) return prose::figure(amount.value);
      return amount.value == 1 ? amount.unit
                               : fmt::format("{} times {}", prose::figure(amount.value), amount.unit);
    };
    const std::string before =
        earlier.form == Site::Form::fallback ? "the assertion's default" : words(earlier.amount);
    site.is_guess = site.is_guess || !site.amount.unit.empty();
    changes_.push_back(site_change(
        nullptr, site,
        fmt::format("The test's {} was {}, and is now {}. That may be looser, by a size that is unknown.",
                    site.name, before,
                    site.form == Site::Form::fallback ? "the assertion's default" : words(site.amount))));
  }

  /// A branch that is looser than another of its name now holds under more conditions.
  void check_widened(const Site& site) {
    const auto is_tighter = [&](const Entry& entry) {
      const Site& other = entry.site;
      return other.name == site.name && other.amount.unit.empty() && is_looser(site, other) &&
             (other.is_virtual || (other.file == site.file && other.scope == site.scope));
    };
    if (!site.amount.unit.empty() || site.form >= Site::Form::fallback ||
        (site.form == Site::Form::argument && !site.one_of_several) ||
        std::ranges::none_of(after_, is_tighter))
      return;
    changes_.push_back(site_change(nullptr, site,
                                   fmt::format("The test's {} of {} now holds under a wider condition.",
                                               site.name, prose::figure(site.amount.value))));
  }

  /// A new branch is held to the function's last one, and a new override to what its class inherited.
  void check_returned(const Site& site) {
    if (!site.amount.unit.empty()) return;
    if (const auto last = last_returned_.find(site.file + site.scope); last != last_returned_.end())
      return report_if_looser(last->second->site, site);
    const auto inherited = inherited_.find(site.name);
    if (inherited != inherited_.end() && bases_[site.file].classes.contains(site.owner))
      report_if_looser(inherited->second->site, site);
  }

  /// The site as its loosest or its tightest value, where it names a column of its test's table or another
  /// tolerance that the function sets. A helper's parameter has the values that the file gives that name.
  static std::optional<Site> resolved(Site site, const std::vector<Entry>& side, bool loosest) {
    if (site.amount.unit.empty()) return site;
    for (const bool in_scope : {true, false}) {
      const Site* found = nullptr;
      for (const Entry& entry : side) {
        const Site& other = entry.site;
        if (other.name != site.amount.unit || other.file != site.file || !other.amount.unit.empty() ||
            other.form >= Site::Form::fallback ||
            (in_scope && (other.scope != site.scope || (other.form == Site::Form::argument &&
                                                        other.column == 0 && !other.one_of_several))))
          continue;
        if (found == nullptr || is_looser(other, *found) == loosest) found = &other;
      }
      if (found == nullptr) continue;
      site.amount = {site.amount.value * found->amount.value, "", site.amount.line};
      return site;
    }
    return std::nullopt;
  }

  /// Or beside it, in a copy of the statement.
  void check_in_place_of_name(const Entry& name, const Site& site) {
    const Site& earlier = name.site;
    const bool is_replaced = site.amount.unit.empty() && !name.matched;
    const std::optional<Site> before = resolved(earlier, before_, !is_replaced);
    const std::optional<Site> after = resolved(site, after_, true);
    if (before && after) return report_if_looser(*before, *after);
    if (is_replaced && site.amount.value != 0) report_unknown(earlier, site);
  }

  /// A plain number was replaced by an expression. Only a run could tell its value, so the numbers in it
  /// decide.
  void check_expression(const Entry& number, const Site& site) {
    const Site& earlier = number.site;
    const std::string was =
        fmt::format("The test's {} was {}", site.name, prose::figure(earlier.amount.value));
    const std::string figure = prose::figure(site.amount.value);
    if (site.amount.is_term && number.matched && site.looser == Looser::up && site.amount.value > 0)
      return changes_.push_back(site_change(
          nullptr, site, fmt::format("The test's {} now has a further term, with {}.", site.name, figure)));
    if (site.one_of_several) {
      if (is_looser(site, earlier))
        changes_.push_back(
            site_change(&earlier, site, fmt::format("{}, and its expression now holds {}.", was, figure)));
      return;
    }
    if (number.matched || site.amount.unit.empty()) return;
    if (const std::optional<Site> known = resolved(site, after_, true))
      return report_if_looser(earlier, *known);
    report_unknown(earlier, site);
  }

  std::vector<Entry> before_;
  std::vector<Entry> after_;
  std::map<std::string, SourceScan> bases_;  ///< without their sites
  std::map<std::string, decltype(SourceScan::bindings)> head_bindings_;
  Loosest names_;          ///< the base's that are no plain numbers and have no counterpart, as `numbers_`
  Loosest last_returned_;  ///< by function
  Loosest inherited_;      ///< by name
  Loosest assignments_;    ///< of the base, by name and scope
  Loosest numbers_;        ///< the base's plain numbers, by name and statement
  std::set<std::array<std::string, 3>> replaced_in_;  ///< the file, scope and statement of unmatched sites
  std::vector<const Site*> widened_;
  LimitChanges changes_;
  std::vector<std::pair<std::string, LimitChange>> by_alias_;
};

}  // namespace

LimitChanges moved_sites(std::vector<SourceScan> before, std::vector<SourceScan> after) {
  return SiteMatcher(std::move(before), std::move(after)).run();
}

}  // namespace opgate::tolerances
