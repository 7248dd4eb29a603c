// The report for a terminal. The verdict comes last, where the eye is when the command ends.
#include <fmt/format.h>

#include "report/case_table.h"
#include "report/kernel_table.h"
#include "report/kernels.h"
#include "report/report.h"
#include "report/wording.h"
#include "support/text.h"
#include "text/escape.h"
#include "text/units.h"

namespace opgate::report {
namespace {

class Screen {
 public:
  Screen(bool colour, std::size_t width) : colour_(colour), width_(width) {}

  void heading(std::string_view text, Tone tone = Tone::strong) {
    gap();
    for (const std::string& line : wrapped(plain(text), 0)) out_ += paint(line, tone, colour_) + "\n";
  }
  /// Sentences, broken between words at the terminal's edge.
  void prose(std::size_t indent, std::string_view text) {
    for (const std::string& paragraph : split(plain_lines(text), '\n'))
      lines(indent, join(wrapped(paragraph, indent), "\n"));
  }
  /// Ids, commands and code, which must stay whole to be pasted.
  void lines(std::size_t indent, std::string_view text) {
    for (const std::string& line : split(plain_lines(text), '\n')) {
      out_ += std::string(line.empty() ? 0 : indent, ' ') + line + "\n";
    }
  }
  void table(const Table& table) {
    if (table.empty()) return;
    gap();
    constexpr std::size_t usual_width = 120;
    out_ += table.text(colour_, width_ > 0 ? width_ : usual_width);
  }
  [[nodiscard]] const std::string& text() const { return out_; }

 private:
  void gap() { out_ += out_.empty() ? "" : "\n"; }
  [[nodiscard]] std::vector<std::string> wrapped(const std::string& text, std::size_t indent) const {
    if (width_ == 0 || indent + display_width(text) <= width_) return {text};
    std::vector<std::string> broken;
    for (const std::string& word : split(text, ' ')) {
      if (broken.empty()) {
        broken.push_back(word);
      } else if (indent + display_width(broken.back()) + 1 + display_width(word) > width_) {
        broken.push_back("  " + word);
      } else {
        broken.back() += " " + word;
      }
    }
    return broken;
  }

  bool colour_;
  std::size_t width_;  ///< 0 where the output is no terminal
  std::string out_;
};

void show_alike(Screen& screen, const Findings& alike) {
  for (const Finding* finding : alike) {
    std::string subject = place_of(*finding);
    if (!finding->case_id.empty())
      subject = subject.empty() ? finding->case_id : fmt::format("{} ({})", finding->case_id, subject);
    screen.lines(2,
                 plain(fmt::format("{}{}{}", name_of(finding->kind), subject.empty() ? "" : ": ", subject)));
  }
  screen.prose(6, describe(*alike.front()));
  screen.prose(8, join(alike.front()->causes, "\n"));
  if (alike.front()->accepted) screen.prose(6, "Reason: " + alike.front()->reason);
}

void show_findings(Screen& screen, std::string_view title, Tone tone, const Findings& findings) {
  if (!findings.empty()) screen.heading(title, tone);
  for (const Findings& alike : group_alike(findings)) show_alike(screen, alike);
}

void show_kernels(Screen& screen, const KernelChange& change) {
  const char* gone = change.now.empty() ? "kernel gone:   " : "kernel before: ";
  const char* come = change.was.empty() ? "kernel added:  " : "kernel now:    ";
  for (const std::string& kernel : change.was) screen.lines(6, plain(gone + kernel));
  for (const std::string& kernel : change.now) screen.lines(6, plain(come + kernel));
}

void show_failure(Screen& screen, const Digest& digest, const Failure& failure) {
  if (failure.judged == nullptr) {
    for (const Finding* finding : failure.findings) show_alike(screen, {finding});
    return;
  }
  screen.lines(2, plain(failure.judged->id));
  for (const Finding* finding : failure.findings) {
    screen.prose(6, fmt::format("{}: {}", name_of(finding->kind), describe_beside_kernels(digest, *finding)));
    screen.prose(8, join(finding->causes, "\n"));
  }
  show_kernels(screen, kernel_change(*failure.judged));
  if (!failure.judged->reproduce.empty()) screen.lines(6, "Reproduce: " + failure.judged->reproduce);
}

void show_failures(Screen& screen, const Digest& digest) {
  for (const auto& group : group_by_cause(digest.failures)) {
    screen.heading(
        fmt::format("{}: {}", title_of(group.front()->worst()), format_count(group.size(), "case")),
        Tone::bad);
    for (const Failure* failure : group) show_failure(screen, digest, *failure);
  }
}

void show_undecided(Screen& screen, const Cases& cases) {
  if (!cases.empty()) screen.heading("Undecided", Tone::warning);
  for (const CaseVerdict* judged : cases) {
    screen.lines(2, plain(judged->id));
    screen.prose(6, why_undecided(*judged));
  }
}

/// New cases are only counted here, since the table of cases marks each one.
void show_notices(Screen& screen, const Digest& digest) {
  Findings notices = digest.notices;
  const std::size_t new_cases =
      std::erase_if(notices, [](const Finding* f) { return f->kind == FindingKind::new_case; });
  if (!digest.notices.empty() || !digest.other_kernels.empty()) screen.heading("Notices");
  for (const CaseVerdict* judged : digest.other_kernels) {
    screen.lines(2, plain("kernel-changed: " + judged->id));
    show_kernels(screen, kernel_change(*judged));
  }
  for (const Findings& alike : group_alike(notices)) show_alike(screen, alike);
  if (new_cases > 0)
    screen.prose(2, fmt::format("new: {}, with no base to compare with", format_count(new_cases, "case")));
}

/// The figures of a run without a base are what it was run for, so there no row is folded away.
void show_cases(Screen& screen, const Digest& digest) {
  constexpr std::size_t large_suite = 40;
  constexpr std::size_t operators_of_large_suite = 10;
  const Verdict& verdict = digest.verdict;
  const bool folds = verdict.cases.size() > large_suite && verdict.mode != Mode::limits;
  Cases shown;
  for (const CaseVerdict& judged : verdict.cases) {
    const bool is_plain = judged.outcome == Outcome::pass && digest.findings_of(judged.id).empty();
    if (!folds || !is_plain) shown.push_back(&judged);
  }
  screen.table(case_table(digest, shown));
  if (const std::size_t folded = verdict.cases.size() - shown.size(); folded > 0)
    screen.prose(0, fmt::format("{} with no finding left out; --format csv has every figure.",
                                format_count(folded, "case")));
  screen.table(operator_table(verdict, folds ? operators_of_large_suite : verdict.operators.size()));
}

void show_diff(Screen& screen, const Digest& digest) {
  screen.table(kernel_table(digest.verdict));
  for (const Finding& finding : digest.verdict.findings) {
    if (finding.causes.empty()) continue;
    screen.heading(finding.case_id);
    screen.prose(2, join(finding.causes, "\n"));
  }
  for (const KernelDiff& kernel : digest.verdict.kernels) {
    if (kernel.disassembly.empty()) continue;
    screen.heading(fmt::format("{} ({})", kernel.name, kernel.architecture));
    screen.lines(2, kernel.disassembly);
  }
  if (!digest.verdict.notes.empty()) screen.heading("Notes");
  for (const std::string& note : digest.verdict.notes) screen.prose(2, note);
}

void show_verdict(Screen& screen, const Digest& digest) {
  constexpr std::array words = {"PASS", "FAIL", "UNDECIDED"};
  constexpr std::array tones = {Tone::good, Tone::bad, Tone::warning};
  const auto outcome = static_cast<std::size_t>(digest.verdict.outcome);
  screen.heading(fmt::format("{}: {}", words.at(outcome), headline(digest).text()), tones.at(outcome));
  screen.prose(0, tally(digest));
}

}  // namespace

std::string terminal(const Verdict& verdict, bool colour, std::size_t width) {
  constexpr std::size_t most_accepts = 20;
  const Digest digest(verdict);
  Screen screen(colour, width);
  if (verdict.mode == Mode::diff) {
    show_diff(screen, digest);
    show_verdict(screen, digest);
    return screen.text();
  }
  if (!digest.environment.empty()) screen.heading("The environment changed", Tone::warning);
  for (const Finding* finding : digest.environment) screen.prose(2, describe(*finding));
  show_findings(screen, "Accepted", Tone::warning, digest.accepted);
  screen.heading(setting(verdict));
  if (verdict.mode != Mode::audit) show_cases(screen, digest);

  show_findings(screen, "Improvements", Tone::good, digest.improvements);
  show_notices(screen, digest);
  show_findings(screen, "Already failing in the base", Tone::warning, digest.environmental);
  const std::vector<std::string> notes = notes_of(verdict);
  if (!notes.empty()) screen.heading("Notes");
  for (const std::string& note : notes) screen.prose(2, note);
  show_findings(screen, "Broken measurements", Tone::warning, digest.above_peak);
  show_undecided(screen, digest.undecided);
  show_findings(screen, "Loosened", Tone::bad, digest.loosened);
  show_failures(screen, digest);
  if (const std::string lines = accept_lines(digest, most_accepts); !lines.empty()) {
    screen.heading("If that is intended, add this to the suite, with your reason");
    screen.lines(2, trim(lines));
  }
  show_verdict(screen, digest);
  return screen.text();
}

}  // namespace opgate::report
