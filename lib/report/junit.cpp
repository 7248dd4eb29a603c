// JUnit XML: a test for each case, and one for each finding that is about no measured case.
#include <fmt/format.h>

#include <algorithm>

#include "report/escape.h"
#include "report/report.h"
#include "report/wording.h"
#include "support/text.h"

namespace opgate::report {
namespace {

struct JunitTests {
  std::string xml;
  int count = 0;
  int failures = 0;
  int errors = 0;
  int skipped = 0;

  void add(std::string_view name, double seconds, std::string_view children) {
    ++count;
    xml += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.9f}">{}</testcase>)",
                       xml_text(plain(split_case_id(name).op)), xml_text(plain(name)), seconds, children);
    xml += '\n';
  }
};

std::string junit_element(std::string_view tag, std::string_view type, std::string_view message,
                          std::string_view text) {
  return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", tag, type, xml_text(plain(message)),
                     xml_text(text));
}

std::string junit_lines(const Findings& findings) {
  std::string text;
  for (const Finding* finding : findings) {
    text += fmt::format("{}: {}{}\n", name_of(finding->kind), describe(*finding),
                        finding->accepted ? " Accepted: " + finding->reason : "");
  }
  // Jenkins and GitLab fetch the file that "[[ATTACHMENT|path]]" names.
  return replace_all(std::move(text), "[[ATTACHMENT|", "[[ATTACHMENT ");
}

/// The children of a test that has these findings.
std::string junit_findings(JunitTests& tests, const Findings& findings, std::string_view reproduce) {
  if (findings.empty()) return {};
  const auto failing =
      std::find_if(findings.begin(), findings.end(), [](const Finding* f) { return f->fails(); });
  if (failing == findings.end()) return "<system-out>" + xml_text(junit_lines(findings)) + "</system-out>";
  ++tests.failures;
  const std::string command = reproduce.empty() ? "" : fmt::format("Reproduce: {}\n", reproduce);
  return junit_element("failure", name_of((*failing)->kind), (*failing)->message,
                       junit_lines(findings) + command);
}

void add_junit_case(JunitTests& tests, const Digest& digest, const CaseVerdict& judged) {
  std::string children;
  if (judged.outcome == Outcome::undecided) {
    // Not "skipped", which every CI counts as a pass.
    ++tests.errors;
    children = junit_element("error", "undecided", why_undecided(judged), judged.reproduce);
  } else if (judged.outcome == Outcome::pass && judged.head && judged.head->status == CaseStatus::skipped) {
    ++tests.skipped;
    children = fmt::format(R"(<skipped message="{}"/>)", xml_text(plain(judged.head->message)));
  }
  children += junit_findings(tests, digest.findings_of(judged.id), judged.reproduce);
  tests.add(judged.id, judged.head && judged.head->time_ns ? judged.head->time_ns->value / 1e9 : 0, children);
}

}  // namespace

std::string junit(const Verdict& verdict) {
  const Digest digest(verdict);
  JunitTests tests;
  for (const CaseVerdict& judged : verdict.cases) add_junit_case(tests, digest, judged);
  for (const Finding& finding : verdict.findings) {
    if (digest.find(finding.case_id) != nullptr) continue;
    const std::string subject = finding.case_id.empty() ? place_of(finding) : finding.case_id;
    tests.add(fmt::format("{}/{}", subject.empty() ? "opgate" : subject, name_of(finding.kind)), 0,
              junit_findings(tests, {&finding}, ""));
  }
  if (verdict.outcome != Outcome::pass && tests.failures + tests.errors == 0) {
    ++tests.errors;
    tests.add("opgate/verdict", 0,
              junit_element("error", name_of(verdict.outcome), headline(digest).text(),
                            join(notes_of(verdict), "\n")));
  }
  const std::string counts = fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests.count,
                                         tests.failures, tests.errors, tests.skipped);
  const std::string name = xml_text(plain("opgate " + device_slug(verdict.head.environment.device)));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opgate\" {0}>\n"
      "  <testsuite name=\"{1}\" {0}>\n{2}  </testsuite>\n</testsuites>\n",
      counts, name, tests.xml);
}

}  // namespace opgate::report
