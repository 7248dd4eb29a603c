#include "report/comment_parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/escape.h"
#include "report/table.h"
#include "report/units.h"
#include "report/wording.h"
#include "support/text.h"

namespace opgate::report::comment {
namespace {

std::map<std::string, std::string> facts_of(const RunInfo& info) {
  const Environment& environment = info.environment;
  std::map<std::string, std::string> facts = environment.versions;
  facts.insert(environment.variables.begin(), environment.variables.end());
  for (const auto& [clock, mhz] : environment.clocks_mhz)
    facts["clock " + clock] = fmt::format("{:.0f} MHz", mhz);
  facts["device"] = environment.device.model;
  facts["device id"] = environment.device.uuid;
  facts["timer"] = environment.timer == Timer::unknown ? "" : name_of(environment.timer);
  facts["disturbances"] = join(environment.disturbances, "; ");
  facts["commit"] = short_commit(info.source.commit);
  facts["measured"] = info.date;
  facts["harness"] = info.harness;
  return facts;
}

}  // namespace

std::string name(std::string_view text) {
  return markdown_code(clip(text, 200));
}

std::string prose(std::string_view text) {
  return markdown_text(clip(text, 700));
}

std::string folded(std::string_view summary, std::string_view body) {
  return fmt::format("<details><summary>{}</summary>\n\n{}\n\n</details>\n\n", summary, trim(body));
}

std::string left_out(std::size_t total, std::size_t most, std::string_view noun) {
  if (total <= most) return {};
  return fmt::format("*{} left out for lack of room; the saved verdict has all {}.*\n\n",
                     format_count(total - most, fmt::format("more {}", noun)), total);
}

std::string finding_list(const Findings& findings, std::size_t most) {
  std::string out;
  for (std::size_t i = 0; i < std::min(most, findings.size()); ++i) {
    const Finding& finding = *findings[i];
    out += fmt::format("- **{}**", name_of(finding.kind));
    if (!finding.case_id.empty()) out += " " + name(finding.case_id);
    if (!finding.file.empty()) out += " in " + name(place_of(finding));
    out += " · " + prose(describe(finding));
    if (finding.accepted) out += "<br>**Reason:** " + prose(finding.reason);
    out += "\n";
  }
  return out + "\n" + left_out(findings.size(), most, "finding");
}

std::string environment_table(const Verdict& verdict, std::size_t most) {
  std::map<std::string, std::pair<std::string, std::string>> sides;
  for (const auto& [what, value] : facts_of(verdict.head)) sides[what].second = value;
  if (verdict.base) {
    for (const auto& [what, value] : facts_of(*verdict.base)) sides[what].first = value;
  }
  std::erase_if(sides,
                [](const auto& fact) { return fact.second.first.empty() && fact.second.second.empty(); });
  if (sides.empty()) return {};
  Table table({{"of"}, {"base", Column::name}, {"head", Column::name}});
  std::size_t rows = 0;
  for (const auto& [what, values] : sides) {
    if (rows++ < most) table.add({clip(what, 100), clip(values.first, 200), clip(values.second, 200)});
  }
  return table.markdown() + "\n" + left_out(sides.size(), most, "row");
}

}  // namespace opgate::report::comment
