// The comment on a pull request: what decides comes first, and what does not is folded away.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/case_table.h"
#include "report/comment_parts.h"
#include "report/kernel_table.h"
#include "report/report.h"
#include "report/wording.h"
#include "support/text.h"
#include "text/escape.h"
#include "text/units.h"

namespace opgate::report {
namespace comment {
namespace {

/// How many rows each list may have.
struct Room {
  std::size_t major;  ///< what bears on the verdict
  std::size_t minor;  ///< the rest
};

std::string opening(const Digest& digest, std::size_t most) {
  constexpr std::array verdicts = {"✅ opgate: pass", "❌ opgate: fail", "⚠️ opgate: undecided"};
  const Verdict& verdict = digest.verdict;
  const Headline worst = headline(digest);
  std::string out =
      fmt::format("### {} · {}{}{}\n\n", verdicts.at(static_cast<std::size_t>(verdict.outcome)),
                  name(worst.subject), worst.subject.empty() ? "" : " ", prose(worst.predicate));
  if (!digest.environment.empty()) {
    out += "> ⚠️ **The environment changed.**";
    for (std::size_t i = 0; i < std::min(most, digest.environment.size()); ++i) {
      out += "<br>" + prose(describe(*digest.environment[i]));
    }
    out += "\n\n" + left_out(digest.environment.size(), most, "change");
  }
  out += fmt::format("**{}** · {}\n\n", tally(digest), prose(setting(verdict)));
  const std::vector<std::string> notes = notes_of(verdict);
  for (std::size_t i = 0; i < std::min(most, notes.size()); ++i) out += "> " + prose(notes[i]) + "\n\n";
  return out + left_out(notes.size(), most, "note");
}

std::string finding_section(std::string_view title, const Findings& findings, std::size_t most) {
  constexpr std::size_t open = 8;
  if (findings.empty()) return {};
  return fmt::format("#### {}\n\n", title) + finding_list(group_alike(findings), most, open);
}

std::string undecided_section(const Cases& cases, std::size_t most) {
  if (cases.empty()) return {};
  std::string reasons;
  for (std::size_t i = 0; i < std::min(most, cases.size()); ++i) {
    reasons += fmt::format("- {} · {}\n", name(cases[i]->id), prose(why_undecided(*cases[i])));
  }
  const std::string body =
      comparison_table(cases, most) + reasons + "\n" + left_out(cases.size(), most, "case");
  const std::string heading = "#### Undecided: " + format_count(cases.size(), "case") + "\n\n";
  if (cases.size() <= 4) return heading + body;
  return heading + "The first of them: " + prose(why_undecided(*cases.front())) + "\n\n" +
         folded("Each case", body);
}

std::string improvement_section(const Digest& digest, std::size_t most) {
  Cases cases;
  std::set<const CaseVerdict*> seen;
  for (const Finding* finding : digest.improvements) {
    const CaseVerdict* judged = digest.find(finding->case_id);
    if (judged != nullptr && seen.insert(judged).second) cases.push_back(judged);
  }
  if (cases.empty()) return {};
  const std::size_t open = std::min({std::size_t{4}, most, cases.size()});
  std::string out =
      "#### Improved: " + format_count(cases.size(), "case") + "\n\n" + comparison_table(cases, open);
  if (const std::size_t more = std::min(most, cases.size()) - open; more > 0) {
    out += folded(fmt::format("{} more", more),
                  comparison_table({cases.data() + open, cases.data() + cases.size()}, more));
  }
  return out + left_out(cases.size(), most, "improvement");
}

std::string skipped_list(const Cases& cases, std::size_t most) {
  std::string out;
  for (std::size_t i = 0; i < std::min(most, cases.size()); ++i) {
    out += fmt::format("- {} · {}\n", name(cases[i]->id), prose(cases[i]->head->message));
  }
  return out + "\n" + left_out(cases.size(), most, "case");
}

std::string appendix(const Digest& digest, Room room) {
  const Verdict& verdict = digest.verdict;
  const std::size_t few = std::min<std::size_t>(room.major, 40);
  std::string out;
  const auto fold = [&](std::size_t count, std::string_view noun, const std::string& body) {
    if (count > 0) out += folded(format_count(count, noun), body);
  };
  if (const std::string lines = accept_lines(digest, few / 2); !lines.empty()) {
    out += folded("Is it intended? Add this to the suite, with your reason", markdown_block(lines, "toml"));
  }
  if (const Cases& cases = digest.other_kernels; !cases.empty()) {
    out += folded("Other kernels in " + format_count(cases.size(), "case"),
                  kernel_diffs(cases, room.minor) + left_out(cases.size(), room.minor, "case"));
  }
  fold(digest.notices.size(), "notice", finding_list(group_alike(digest.notices), room.minor));
  fold(digest.skipped.size(), "skipped case", skipped_list(digest.skipped, room.minor));
  if (verdict.mode == Mode::audit) return out;
  fold(digest.passing.size(), "passing case",
       passing_table(digest, room.minor) + left_out(digest.passing.size(), room.minor, "passing case"));
  if (!verdict.operators.empty()) {
    out += folded("Change by operator", operator_table(verdict, few).markdown() + "\n" +
                                            left_out(verdict.operators.size(), few, "operator"));
  }
  const std::string environment = environment_table(verdict, few);
  return environment.empty() ? out : out + folded("Environment", environment);
}

std::string diff_sections(const Digest& digest, Room room) {
  const Verdict& verdict = digest.verdict;
  if (verdict.findings.empty()) return {};
  std::string out = kernel_table(verdict, room.major).markdown() + "\n" +
                    left_out(verdict.findings.size(), room.major, "kernel");
  std::size_t told = 0;
  for (const Finding& finding : verdict.findings) {
    if (!finding.causes.empty() && told++ < room.major)
      out += fmt::format("- {} · {}\n", name(finding.case_id), prose(join(finding.causes, " ")));
  }
  out += "\n";
  std::size_t shown = 0;
  for (const KernelDiff& kernel : verdict.kernels) {
    if (kernel.disassembly.empty() || shown++ >= room.minor) continue;
    out += folded("Disassembly",
                  name(kernel.name) + "\n\n" + markdown_block(clip(kernel.disassembly, 4000), "diff"));
  }
  return out + left_out(shown, room.minor, "listing");
}

std::string compose(const Digest& digest, const Causes& causes, Room room) {
  if (digest.verdict.mode == Mode::diff)
    return opening(digest, std::min<std::size_t>(room.major, 10)) + diff_sections(digest, room);
  return opening(digest, std::min<std::size_t>(room.major, 10)) +
         finding_section("Loosened", digest.loosened, room.major) +
         finding_section("Accepted", digest.accepted, room.major) +
         failure_sections(digest, causes, room.major) + undecided_section(digest.undecided, room.major) +
         finding_section("Broken measurements", digest.above_peak, room.major) +
         finding_section("Already failing in the base", digest.environmental, room.major) +
         improvement_section(digest, room.minor) + appendix(digest, room);
}

}  // namespace
}  // namespace comment

std::string markdown(const Verdict& verdict, std::size_t most_bytes) {
  const Digest digest(verdict);
  const Causes causes = group_by_cause(digest.failures);
  // A binary search finds the longest comment that fits. As `room` grows, the major lists fill up first,
  // and only then do the minor ones get more than a few rows.
  constexpr std::size_t shortest_row = 16;
  constexpr std::size_t few_rows = 4;
  const std::size_t rows = most_bytes / shortest_row;
  const auto with_room = [&](std::size_t room) {
    return comment::compose(
        digest, causes,
        {std::min(room, rows), room > rows ? room - rows + few_rows : std::min(room, few_rows)});
  };
  std::size_t too_much = 2 * rows;
  if (std::string whole = with_room(too_much); whole.size() <= most_bytes) return whole;
  std::size_t enough = 0;
  while (too_much - enough > 1) {
    const std::size_t middle = (enough + too_much) / 2;
    (with_room(middle).size() <= most_bytes ? enough : too_much) = middle;
  }
  return with_room(enough);
}

}  // namespace opgate::report
