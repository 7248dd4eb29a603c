#include "tolerances/lost_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "support/lists.h"
#include "support/text.h"
#include "text/units.h"
#include "tolerances/checks.h"
#include "tolerances/patterns.h"
#include "tolerances/table_keys.h"
#include "tolerances/weaker_assertion.h"

namespace opgate::tolerances {
namespace {

using Place = std::pair<std::string, std::string>;  ///< a file and a scope
using AllChecks = std::map<Place, Checks>;

AllChecks all_checks(const std::vector<ParsedSource>& sources) {
  AllChecks all;
  for (const ParsedSource& source : sources) {
    for (auto& [scope, checks] : checks_in(source)) all.emplace(Place(source.path, scope), std::move(checks));
  }
  return all;
}

/// The share of the first's names that the second has.
double overlap(const Checks& old, const Checks& now) {
  const auto shared =
      std::ranges::count_if(old.words, [&](std::string_view word) { return now.words.contains(word); });
  return static_cast<double>(shared) / static_cast<double>(std::max<std::size_t>(old.words.size(), 1));
}

/// How many cases its tables make; 0 where one is not written out.
std::size_t combinations(const Checks& checks) {
  std::size_t count = 1;
  for (const auto& [columns, table] : checks.tables) count *= table.rows.size();
  return count;
}

/// How often the line stands behind a comment's sign.
std::size_t times_switched_off(std::string_view text, std::string_view line) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(line, at)) != std::string_view::npos; ++at) {
    const std::string_view before = trim(text.substr(0, at));
    count += before.ends_with('#') || before.ends_with("//") || before.ends_with("/*") ? 1 : 0;
  }
  return count;
}

std::size_t count_word(const std::string& gist, std::string_view word) {
  return static_cast<std::size_t>(std::ranges::count(split(gist, ' '), word));
}

/// Whether they differ in one bound alone, such as a version, and that now takes in more.
bool has_wider_bound(const std::string& now, const std::string& old) {
  const std::vector<std::string> after = split(now, ' ');
  const std::vector<std::string> before = split(old, ' ');
  const auto [bound, old_bound] = std::ranges::mismatch(after, before);
  if (after.size() != before.size() || bound == after.end() ||
      !std::equal(bound + 1, after.end(), old_bound + 1) || bound->find_first_of("0123456789") != 0)
    return false;
  const auto sign =
      std::find_if(std::make_reverse_iterator(bound), after.rend(),
                   [](const std::string& word) { return word.starts_with('<') || word.starts_with('>'); });
  return sign != after.rend() &&
         sign->starts_with('<') == (strverscmp(bound->c_str(), old_bound->c_str()) > 0);
}

bool is_wider(const Skip& now, const Skip& old) {
  if (has_wider_bound(now.condition, old.condition)) return true;
  if (now.condition == old.condition && now.condition.starts_with("not "))
    return count_word(now.flags, "True") < count_word(old.flags, "True") ||
           count_word(now.flags, "and") > count_word(old.flags, "and") ||
           has_wider_bound(old.flags, now.flags);
  if (now.condition.empty() && now.what.starts_with("skip") && old.what.starts_with("skip"))
    return !old.condition.empty();
  return count_word(now.condition, "or") > count_word(old.condition, "or") ||
         (count_word(now.condition, "and") < count_word(old.condition, "and") &&
          old.condition.find(now.condition) != std::string::npos);
}

class Comparison {
 public:
  Comparison(AllChecks before, AllChecks after, const Patterns& patterns)
      : before_(std::move(before)), after_(std::move(after)), patterns_(patterns) {
    for (const auto& [place, now] : after_) {
      const auto old = before_.find(place);
      if (old == before_.end()) new_ones_.push_back(&now);
      if (!now.assertions.empty()) asserting_.insert(now.name);
      for (const Line& assertion : now.assertions) ++surplus_[assertion.text];
    }
    for (const auto& [place, old] : before_) {
      for (const Line& assertion : old.assertions) --surplus_[assertion.text];
    }
  }

  LimitChanges run() && {
    std::map<std::string, std::vector<const Checks*>> gone;
    for (const auto& [place, old] : before_) {
      if (const Checks* now = counterpart(place, old)) {
        compare_skips(old, *now);
        compare_tables(old, *now);
        compare_assertions(old, *now);
        compare_conditions(old, *now);
        compare_sweeps(old, *now);
        compare_equalities(old, *now);
        compare_lists(old, *now);
        compare_exits(old, *now);
        compare_statements(old, *now);
        compare_runs(old, *now);
        if (!runs_checks(old)) continue;
        if (const auto weaker = weaker_assertion(old, *now, asserting_))
          report(*now, weaker->line, Metric::output, fmt::format("{} {}.", title(*now), weaker->words));
      } else if (old.calls.contains("RUN_ALL_TESTS")) {
        continue;  // gtest has a main of its own
      } else if (old.is_test || (!after_.contains({old.source->path, ""}) && !old.assertions.empty() &&
                                 !has_tests(old.source->path))) {
        gone[old.source->path].push_back(&old);
      }
    }
    for (const auto& [file, tests] : gone) report_gone(file, tests);
    return std::move(changes_);
  }

 private:
  [[nodiscard]] bool has_tests(const std::string& file) const {
    return std::ranges::any_of(
        before_, [&](const auto& entry) { return entry.first.first == file && entry.second.is_test; });
  }

  [[nodiscard]] bool is_run(const Checks& test) const {
    const std::string& name = test.uncollected_name;
    return name.empty() || std::ranges::any_of(after_, [&](const auto& entry) {
             return entry.second.name != name && entry.second.words.contains(name);
           });
  }

  /// In its place, or else the new function that is most like it.
  [[nodiscard]] const Checks* counterpart(const Place& place, const Checks& old) const {
    if (const auto same = after_.find(place); same != after_.end()) return &same->second;
    if (!old.is_test && old.assertions.empty()) return nullptr;
    const auto likeness = [&](const Checks* now) {
      if (old.is_test && (!now->is_test || (old.uncollected_name.empty() && !is_run(*now)))) return 0.0;
      if (old.name == "main") return overlap(old, *now);
      return overlap(old, *now) + (now->name == old.name ? 0.25 : 0) +
             (now->source->path == old.source->path ? 0.1 : 0);
    };
    const auto best = std::ranges::max_element(new_ones_, {}, likeness);
    constexpr double alike = 0.7;
    return best != new_ones_.end() && likeness(*best) >= alike ? *best : nullptr;
  }

  void report(const Checks& where, int line, Metric metric, std::string message) {
    LimitChange& change = changes_.emplace_back(check_change(true, metric, std::move(message)));
    change.finding.file = where.source->path;
    change.finding.line = line;
    if (where.is_test && where.name.starts_with("test")) change.test = where.name;
  }

  void report_lost_cases(const Checks& where, int line, std::string message) {
    report(where, line, Metric::whole_case, std::move(message));
    changes_.back().loses_cases = true;
  }

  void report_tolerance(const Checks& where, int line, std::string variable, std::string message) {
    changes_.push_back({Direction::looser,
                        {.kind = FindingKind::tolerance_loosened,
                         .message = std::move(message),
                         .variable = std::move(variable),
                         .file = where.source->path,
                         .line = line}});
  }

  static std::string title(const Checks& checks) { return checks.name.empty() ? "The file" : checks.name; }

  void report_gone(const std::string& file, const std::vector<const Checks*>& tests) {
    if (after_.contains({file, ""})) {
      for (const Checks* test : tests)
        report_lost_cases(*test, 0, fmt::format("The test {} is gone.", test->name));
    } else {
      report_lost_cases(*tests.front(), 0,
                        fmt::format("The file is gone or empty, and with it {}, such as {}.",
                                    format_count(tests.size(), "test"), tests.front()->name));
    }
  }

  void compare_skips(const Checks& old, const Checks& now) {
    const auto was_a_row = [&](const std::string& row) {
      return std::ranges::any_of(old.tables,
                                 [&](const auto& entry) { return contains(entry.second.rows, row); });
    };
    std::vector<Skip> earlier = old.skips;
    std::vector<const Skip*> changed;
    for (const Skip& skip : now.skips) {
      const auto same = std::ranges::find_if(earlier, [&](const Skip& one) {
        return one.what == skip.what && one.condition == skip.condition && one.row == skip.row &&
               one.flags == skip.flags;
      });
      if (same != earlier.end()) {
        earlier.erase(same);
      } else if (follows_old_checks(skip, old, now) ||
                 ((skip.what == "continue" || skip.what == "break") &&
                  (!runs_checks(old) || now.loops != old.loops || names_new_value(skip, old, now)))) {
        continue;
      } else if (skip.row.empty() ? !is_for_new_rows(skip, old, now) : was_a_row(skip.row)) {
        changed.push_back(&skip);
      }
    }
    for (const Skip* skip : changed) {
      const auto reworded = std::ranges::find_if(
          earlier, [&](const Skip& one) { return one.row == skip->row && !is_wider(*skip, one); });
      if (reworded != earlier.end()) {
        earlier.erase(reworded);
        continue;
      }
      const bool may_fail = skip->what.find("ail") != std::string::npos;
      report(now, skip->line, Metric::skip,
             fmt::format("{}{} {} {} ({}).", skip->row.empty() ? "" : "A row of ", title(now),
                         skip->condition.empty() ? "is now" : "may now be",
                         may_fail ? "expected to fail" : "skipped", skip->what));
      changes_.back().loses_cases = !contains(std::array{"return", "continue", "break"}, skip->what);
    }
  }

  void compare_tables(const Checks& old, const Checks& now) {
    const auto report_rows = [&](int line, std::size_t before, std::size_t after, std::string_view what) {
      if (after > 0 && after < before)
        report_lost_cases(now, line,
                          fmt::format("{} has {} {} where it had {}.", title(now), after, what, before));
    };
    const bool is_recast =
        std::ranges::any_of(old.tables, [&](const auto& entry) { return !now.tables.contains(entry.first); });
    if (is_recast)
      return now.loops > old.loops
                 ? void()
                 : report_rows(now.line, combinations(old), combinations(now), "combinations of parameters");
    for (const auto& [columns, table] : old.tables) {
      const Table& own = now.tables.at(columns);
      const bool is_recast_too =
          now.tables.size() > old.tables.size() && combinations(now) >= combinations(old);
      const auto has_moved = [&, &name = columns](const std::string& row) {
        return !contains(own.rows, row) && std::ranges::any_of(new_ones_, [&](const Checks* other) {
          return other->tables.contains(name) && contains(other->tables.at(name).rows, row);
        });
      };
      const auto moved = static_cast<std::size_t>(std::ranges::count_if(table.rows, has_moved));
      if (!is_recast_too && own.rows.size() + moved < table.rows.size())
        report_rows(own.line, table.rows.size(), own.rows.size(), fmt::format("rows of '{}'", columns));
    }
  }

  static bool runs_checks(const Checks& checks) {
    return !checks.assertions.empty() && checks.is_for_checking();
  }

  /// Such a skip keeps only new checks from running.
  static bool follows_old_checks(const Skip& skip, const Checks& old, const Checks& now) {
    const auto earlier =
        std::ranges::count_if(now.assertions, [&](const Line& one) { return one.line < skip.line; });
    if (skip.what == "return" && !old.is_test && old.assertions.empty()) return true;
    return !skip.in_loop && !old.assertions.empty() && earlier >= std::ssize(old.assertions) &&
           earlier < std::ssize(now.assertions) && (skip.what == "return" || skip.what == "skip");
  }

  /// Whether the skip's condition asks for a value that the change has only now given the test.
  static bool is_for_new_rows(const Skip& skip, const Checks& old, const Checks& now) {
    const auto has_value = [](const Checks& checks, const std::string& word) {
      for (const auto* tables : {&checks.tables, &checks.sweeps}) {
        for (const auto& [name, table] : *tables) {
          if (std::ranges::any_of(table.rows,
                                  [&](const std::string& row) { return count_word(row, word) > 0; }))
            return true;
        }
      }
      return false;
    };
    const std::vector<std::string> words = split(skip.condition, ' ');
    return !contains(words, "or") && !contains(words, "!=") &&
           skip.condition.find("not in ") == std::string::npos &&
           std::ranges::any_of(words, [&](const std::string& word) {
             return !word.empty() && word.find_first_of("0123456789") != 0 && !old.words.contains(word) &&
                    has_value(now, word) && !has_value(old, word);
           });
  }

  /// A guard that comes with a new value of a loop, or a new enumerator, prunes combinations that never ran.
  static bool names_new_value(const Skip& skip, const Checks& old, const Checks& now) {
    const auto count_in = [](const Checks& checks, const std::string& word) {
      std::ptrdiff_t count = 0;
      for (const auto& [variable, sweep] : checks.sweeps) count += std::ranges::count(sweep.rows, word);
      return count;
    };
    return std::ranges::any_of(split(skip.condition, ' '), [&](const std::string& word) {
      const bool is_enumerator = word.find('_') != std::string::npos &&
                                 word.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
      return count_in(now, word) > count_in(old, word) ||
             (is_enumerator && old.source->text.find(word) == std::string_view::npos);
    });
  }

  void compare_conditions(const Checks& old, const Checks& now) {
    if (!runs_checks(old) || now.assertions.size() > old.assertions.size() ||
        now.tables.size() > old.tables.size())
      return;
    std::map<std::string_view, int> most;
    for (const Line& one : old.assertions) most[one.text] = std::max(most[one.text], one.conditions);
    for (const Line& one : now.assertions) {
      if (const auto before = most.find(one.text); before != most.end() && one.conditions > before->second)
        return report(now, one.line, Metric::skip,
                      fmt::format("{} now makes a check under a condition only.", title(now)));
    }
  }

  void compare_sweeps(const Checks& old, const Checks& now) {
    if (!runs_checks(old) || now.loops != old.loops || now.tables.size() > old.tables.size()) return;
    for (const auto& [variable, sweep] : old.sweeps) {
      const auto own = now.sweeps.find(variable);
      if (own == now.sweeps.end() || own->second.is_open != sweep.is_open || own->second.rows.empty() ||
          own->second.rows.size() >= sweep.rows.size())
        continue;
      report(now, own->second.line, Metric::whole_case,
             fmt::format("{} loops over {} of '{}' where it had {}.", title(now),
                         format_count(own->second.rows.size(), "value"), variable, sweep.rows.size()));
    }
  }

  void compare_lists(const Checks& old, const Checks& now) {
    for (const auto& [name, list] : old.lists) {
      const auto own = now.lists.find(name);
      if (own == now.lists.end()) {
        if (name.starts_with("INSTANTIATE") && name.ends_with(" 0") && now.lists.size() < old.lists.size())
          report_lost_cases(now, 0,
                            fmt::format("The instantiation on line {} of the base is gone.", list.line));
        continue;
      }
      const auto table = old.tables.find(replace_all(name.substr(0, name.rfind(' ')), " ", ""));
      const bool has_rows =
          table != old.tables.end() && !table->second.rows.empty();  // compare_tables counts those
      const ValueList& values = own->second;
      if (values.filters > list.filters && values.count <= list.count) {
        report_lost_cases(now, values.line, fmt::format("{} now runs on a part of its values.", title(now)));
      } else if (!has_rows && values.count > 0 && values.count < list.count &&
                 values.filters == list.filters && now.lists.size() == old.lists.size()) {
        report_lost_cases(now, values.line,
                          fmt::format("{} lists {} where it had {}.", title(now),
                                      format_count(values.count, "value"), list.count));
      }
    }
  }

  /// The branches are all still there, but one no longer fails.
  void compare_exits(const Checks& old, const Checks& now) {
    if (old.is_test && now.failing_exits < old.failing_exits && now.branches >= old.branches &&
        now.assertions.size() <= old.assertions.size() && std::ranges::includes(old.calls, now.calls))
      report(now, now.line, Metric::output,
             fmt::format("{} no longer fails on a branch where it did.", title(now)));
  }

  void compare_statements(const Checks& old, const Checks& now) {
    const bool compares = old.is_test || runs_checks(old) || is_named_like_comparison(old.name);
    std::set<int> lines;
    for (const EditedStatement& edit : edited_statements(old, now)) {
      const int line = edit.after.front().line;
      if (const auto key = looser_key(edit, *now.source, patterns_); key && lines.insert(line).second)
        report_tolerance(now, line, key->table, key->message);
      if (!compares) continue;
      if (const auto weaker = weakening_in(edit, old, now); weaker && lines.insert(line).second)
        report(now, line, Metric::output, fmt::format("{} {}.", title(now), weaker->words));
    }
  }

  void compare_runs(const Checks& old, const Checks& now) {
    if (now.rerun_line > 0 && old.rerun_line == 0 && (old.is_test || old.assertions.empty()))
      report(now, now.rerun_line, Metric::skip, fmt::format("{} now runs again when it fails.", title(now)));
    for (const auto& [name, line] : now.overridden) {
      if (old.words.contains(name) && !old.overridden.contains(name) && !patterns_.of_name(name) &&
          std::ranges::equal(std::views::keys(old.tables), std::views::keys(now.tables)))
        report(now, line, Metric::whole_case,
               fmt::format("{} now replaces the values of its parameter '{}'.", title(now), name));
    }
  }

  void compare_equalities(const Checks& old, const Checks& now) {
    std::set<int> lines;
    for (const auto& [operands, line] : now.near_equalities) {
      if (now.near_equalities.count(operands) <= old.near_equalities.count(operands) ||
          now.equalities.count(operands) >= old.equalities.count(operands) || !lines.insert(line).second)
        continue;
      report_tolerance(
          now, line, "equality",
          fmt::format("{} now lets two values be near, where equality was demanded.", title(now)));
    }
  }

  /// Fewer assertions are no loss where a loop or a helper has taken their place, or they have moved.
  void compare_assertions(const Checks& old, const Checks& now) {
    if (!old.name.empty() && !old.is_for_checking()) return;
    for (const Line& one : old.assertions) {
      if (surplus_[one.text] < 0 && times_switched_off(now.source->text, one.as_written) >
                                        times_switched_off(old.source->text, one.as_written))
        return report(
            now, now.line, Metric::skip,
            fmt::format("{} no longer runs the check on line {} of the base, which is commented out.",
                        title(now), one.line));
    }
    const std::size_t made = count_clauses(old);
    const std::size_t makes =
        count_clauses(now) +
        (count_checking_macros(now) - std::min(count_checking_macros(now), count_checking_macros(old)));
    if (makes >= made || now.loops > old.loops) return;
    const auto is_new_helper = [&](std::string_view call) {
      const auto only_calls_it = [&](Tokens statement) { return statement.front().spelling == call; };
      const bool may_check =
          now.source->own_imports.contains(call) && std::ranges::any_of(now.statements, only_calls_it);
      return !old.calls.contains(call) &&
             (asserting_.contains(call) || is_named_like_helper(call) || may_check);
    };
    if (std::ranges::any_of(now.calls, is_new_helper) ||
        (combinations(now) > combinations(old) && now.tables.size() > old.tables.size()))
      return;
    const auto is_lost = [&](const Line& one) {
      return (surplus_[one.text] < 0 || is_only_reused(one, old)) &&
             std::ranges::count(now.assertions, one.text, &Line::text) <
                 std::ranges::count(old.assertions, one.text, &Line::text);
    };
    const auto lost = std::ranges::find_if(old.assertions, is_lost);
    if (lost == old.assertions.end()) return;
    report(now, now.line, Metric::output,
           fmt::format("{} makes {} where it made {}. The one on line {} of the base is gone.", title(now),
                       format_count(makes, "check"), made, lost->line));
  }

  static std::size_t count_clauses(const Checks& checks) {
    std::size_t count = 0;
    for (const Line& one : checks.assertions) count += static_cast<std::size_t>(one.clauses);
    return count;
  }

  /// One such as CUDA_CHECK may take an assertion's place, but to drop it with its call loses no check.
  static std::size_t count_checking_macros(const Checks& checks) {
    return static_cast<std::size_t>(std::ranges::count_if(checks.calls, [](std::string_view call) {
      return call.ends_with("_CHECK") || call.ends_with("_TRY") || call.ends_with("_SAFE_CALL");
    }));
  }

  /// Whether the same words stand only in new tests of something else, so that the assertion has not moved.
  [[nodiscard]] bool is_only_reused(const Line& assertion, const Checks& old) const {
    bool is_reused = false;
    for (const Checks* other : new_ones_) {
      if (std::ranges::count(other->assertions, assertion.text, &Line::text) == 0) continue;
      const auto is_known = [&](std::string_view call) { return old.calls.contains(call); };
      if (!other->is_test || std::ranges::all_of(other->calls, is_known)) return false;
      is_reused = true;
    }
    return is_reused;
  }

  static bool is_named_like_helper(std::string_view call) {
    return call.starts_with("_test") || call.starts_with("check_") || call.starts_with("verify_");
  }

  AllChecks before_;
  AllChecks after_;
  const Patterns& patterns_;
  std::vector<const Checks*> new_ones_;
  std::set<std::string, std::less<>> asserting_;  ///< the head's functions that hold assertions
  std::map<std::string, int> surplus_;            ///< of each assertion, in the head over the base
  LimitChanges changes_;
};

}  // namespace

LimitChanges lost_checks(const std::vector<ParsedSource>& before, const std::vector<ParsedSource>& after,
                         const Patterns& patterns) {
  return Comparison(all_checks(before), all_checks(after), patterns).run();
}

}  // namespace opgate::tolerances
