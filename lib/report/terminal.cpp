// The report for a terminal. The verdict comes last, where the eye is when the command ends.
#include <fmt/format.h>

#include <algorithm>

#include "report/case_table.h"
#include "report/escape.h"
#include "report/report.h"
#include "report/units.h"
#include "report/wording.h"
#include "support/text.h"

namespace opgate::report {
namespace {

class Screen {
 public:
  explicit Screen(bool colour) : colour_(colour) {}

  void heading(std::string_view text, Tone tone = Tone::strong) {
    gap();
    out_ += paint(plain(text), tone, colour_) + "\n";
  }
  void lines(std::size_t indent, std::string_view text) {
    for (const std::string& line : split(plain_lines(text), '\n')) {
      out_ += std::string(line.empty() ? 0 : indent, ' ') + line + "\n";
    }
  }
  void table(const Table& table) {
    if (table.empty()) return;
    gap();
    out_ += table.text(colour_);
  }
  [[nodiscard]] const std::string& text() const { return out_; }

 private:
  void gap() { out_ += out_.empty() ? "" : "\n"; }
  bool colour_;
  std::string out_;
};

void show_alike(Screen& screen, const Findings& alike) {
  for (const Finding* finding : alike) {
    std::string subject = place_of(*finding);
    if (!finding->case_id.empty()) subject = finding->case_id + (subject.empty() ? "" : " (" + subject + ")");
    screen.lines(2,
                 plain(fmt::format("{}{}{}", name_of(finding->kind), subject.empty() ? "" : ": ", subject)));
  }
  screen.lines(6, describe(*alike.front()));
  if (alike.front()->accepted) screen.lines(6, "Reason: " + alike.front()->reason);
}

void show_findings(Screen& screen, std::string_view title, Tone tone, const Findings& findings) {
  if (!findings.empty()) screen.heading(title, tone);
  for (const Findings& alike : group_alike(findings)) show_alike(screen, alike);
}

void show_failures(Screen& screen, const Digest& digest) {
  if (!digest.failures.empty()) screen.heading("Failures", Tone::bad);
  for (const Failure& failure : digest.failures) {
    for (const Finding* finding : failure.findings) show_alike(screen, {finding});
    if (failure.judged != nullptr && !failure.judged->reproduce.empty()) {
      screen.lines(6, "Reproduce: " + failure.judged->reproduce);
    }
  }
}

void show_undecided(Screen& screen, const Cases& cases) {
  if (!cases.empty()) screen.heading("Undecided", Tone::warning);
  for (const CaseVerdict* judged : cases) {
    screen.lines(2, plain(judged->id));
    screen.lines(6, why_undecided(*judged));
  }
}

/// The table marks each new case already.
void show_notices(Screen& screen, Findings notices) {
  const std::size_t new_cases =
      std::erase_if(notices, [](const Finding* f) { return f->kind == FindingKind::new_case; });
  if (new_cases > 0 || !notices.empty()) screen.heading("Notices");
  for (const Findings& alike : group_alike(notices)) show_alike(screen, alike);
  if (new_cases > 0)
    screen.lines(2, fmt::format("new: {}, with no base to compare with", format_count(new_cases, "case")));
}

void show_verdict(Screen& screen, const Digest& digest) {
  constexpr std::array words = {"PASS", "FAIL", "UNDECIDED"};
  constexpr std::array tones = {Tone::good, Tone::bad, Tone::warning};
  const auto outcome = static_cast<std::size_t>(digest.verdict.outcome);
  screen.heading(fmt::format("{}: {}", words.at(outcome), headline(digest).text()), tones.at(outcome));
  screen.lines(0, tally(digest));
}

}  // namespace

std::string terminal(const Verdict& verdict, bool colour) {
  constexpr std::size_t most_accepts = 20;
  const Digest digest(verdict);
  Screen screen(colour);
  if (!digest.environment.empty()) screen.heading("The environment changed", Tone::warning);
  for (const Finding* finding : digest.environment) screen.lines(2, describe(*finding));
  show_findings(screen, "Accepted", Tone::warning, digest.accepted);
  screen.heading(setting(verdict));
  if (verdict.mode != Mode::audit) screen.table(case_table(digest));
  screen.table(operator_table(verdict, verdict.operators.size()));

  show_findings(screen, "Improvements", Tone::good, digest.improvements);
  show_notices(screen, digest.notices);
  show_findings(screen, "Also in the base, so not charged to this change", Tone::warning,
                digest.environmental);
  show_undecided(screen, digest.undecided);
  show_findings(screen, "Loosened", Tone::bad, digest.loosened);
  show_failures(screen, digest);
  if (const std::string lines = accept_lines(digest, most_accepts); !lines.empty()) {
    screen.heading("If this is intended, add to the suite, with your reason:");
    screen.lines(2, lines);
  }
  const std::vector<std::string> notes = notes_of(verdict);
  if (!notes.empty()) screen.heading("Notes");
  for (const std::string& note : notes) screen.lines(2, note);
  show_verdict(screen, digest);
  return screen.text();
}

}  // namespace opgate::report
