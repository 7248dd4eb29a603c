#include "audit/source_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "audit/source_sites.h"
#include "audit/tree.h"
#include "judge/wording.h"
#include "support/encoding.h"
#include "support/text.h"

namespace opgate::audit {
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

bool counts_digits(const std::string& name) {
  const std::vector<std::string> words = words_in_name(name);
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return word == "decimal" || word == "places" || word == "significant" || word == "digits";
  });
}

Change site_change(const Site* before, const Site& after, std::string message) {
  const std::optional<double> old_value =
      before != nullptr ? std::optional(before->amount.value) : std::nullopt;
  Change change = figure_change(FindingKind::tolerance_loosened, after.name, old_value, after.amount.value);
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
                                ? how_it_moved(from, to)
                                : fmt::format("{} from {} to {}", to > from ? "raised" : "lowered",
                                              judge::figure(from), judge::figure(to));
  std::string_view cause;
  if (before.form == Site::Form::fallback) cause = ", in place of the assertion's default";
  if (before.form == Site::Form::exact) cause = ", where equality was demanded";
  if (after.form == Site::Form::fallback) cause = ", since the assertion's default now holds";
  return fmt::format("The test's {} was {}{}.", after.name, moved, cause);
}

class SiteMatcher {
 public:
  void add(const SourceFile& file, const Patterns& patterns) {
    SourceScan before = scan_source(file.path, file.before, patterns);
    for (Site& site : before.sites) before_.push_back({std::move(site)});
    for (Site& site : scan_source(file.path, file.after, patterns).sites) after_.push_back({std::move(site)});
    plain_calls_[file.path] = std::move(before.plain_calls);
  }

  Changes run() && {
    for (const Likeness& likeness : likenesses) match(likeness);
    std::map<std::string, const Site*> loosest_assignments;
    for (const Entry& entry : before_) {
      if (entry.site.form != Site::Form::assignment) continue;
      const Site*& loosest =
          loosest_assignments.try_emplace(key_in_scope(entry.site), &entry.site).first->second;
      if ((entry.site.amount.value > loosest->amount.value) == (loosest->looser == Looser::up))
        loosest = &entry.site;
    }
    for (const Entry& entry : after_) {
      if (entry.matched) continue;
      const auto earlier = loosest_assignments.find(key_in_scope(entry.site));
      weigh_newcomer(entry.site, earlier != loosest_assignments.end() ? earlier->second : nullptr);
    }
    return std::move(changes_);
  }

 private:
  struct Entry {
    Site site;
    bool matched = false;
  };

  static std::string key_in_scope(const Site& site) { return key_under({true, true, false, false}, site); }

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
      // Where both read `atol=ATOL`, the change shows once, at ATOL.
      const bool shows_elsewhere = !entry.site.alias.empty() && entry.site.alias == twin.site.alias;
      if (!likeness.value && !shows_elsewhere)
        changes_.push_back(site_change(&twin.site, entry.site, moved_message(twin.site, entry.site)));
    }
  }

  /// A new test may have any tolerance. An old one must not gain a looser one on the side.
  void weigh_newcomer(const Site& site, const Site* earlier) {
    if (site.form == Site::Form::assignment && earlier != nullptr) {
      Change change = site_change(earlier, site, moved_message(*earlier, site));
      if (change.direction == Direction::looser && site.amount.value != earlier->amount.value)
        changes_.push_back(std::move(change));
    } else if (site.form == Site::Form::argument && site.amount.unit.empty() && site.amount.value != 0 &&
               plain_calls_[site.file].contains({site.scope, site.statement})) {
      changes_.push_back(site_change(
          nullptr, site,
          fmt::format("The test now passes {}={}, where it left that to a default that may be tighter.",
                      site.name, judge::figure(site.amount.value))));
    }
  }

  std::vector<Entry> before_;
  std::vector<Entry> after_;
  std::map<std::string, decltype(SourceScan::plain_calls)> plain_calls_;
  Changes changes_;
};

bool is_binary(std::string_view bytes) {
  const bool utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  return !utf16 && bytes.find('\0') != std::string_view::npos;
}

}  // namespace

Changes source_changes(const std::vector<SourceFile>& files, const Patterns& patterns) {
  SiteMatcher matcher;
  for (const SourceFile& file : files) matcher.add(file, patterns);
  return std::move(matcher).run();
}

std::vector<SourceFile> changed_sources(const Tree& before, const Tree& after,
                                        const std::vector<std::string>& paths) {
  std::vector<SourceFile> files;
  for (const std::string& path : paths) {
    std::string old_bytes = before.read(path).value_or("");
    std::string new_bytes = after.read(path).value_or("");
    if (old_bytes == new_bytes || is_binary(old_bytes) || is_binary(new_bytes)) continue;
    files.push_back({path, decode_text(std::move(old_bytes), path), decode_text(std::move(new_bytes), path)});
  }
  return files;
}

}  // namespace opgate::audit
