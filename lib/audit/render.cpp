#include "audit/render.h"

#include <fmt/format.h>

#include "judge/wording.h"
#include "report/table.h"
#include "report/units.h"
#include "report/wording.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

using report::Column;
using report::Tone;

/// People get three digits, and scripts all of them.
std::string figure_cell(std::optional<double> value, std::string_view format) {
  if (!value) return {};
  return format == "csv" ? fmt::format("{}", *value) : judge::figure(*value);
}

Tone tone_of(Direction direction) {
  if (direction == Direction::looser) return Tone::bad;
  return direction == Direction::tighter ? Tone::good : Tone::faint;
}

std::string table_or(std::string_view nothing, const report::Table& table, std::string_view format,
                     bool colour) {
  return table.empty() && format != "csv" ? fmt::format("{}\n", nothing) : table.render(format, colour);
}

std::string log_as_csv(const Log& log) {
  report::Table table({{"commit"},
                       {"date"},
                       {"author"},
                       {"direction"},
                       {"kind"},
                       {"case"},
                       {"file"},
                       {"line"},
                       {"metric"},
                       {"before"},
                       {"after"},
                       {"error"},
                       {"accepted"},
                       {"reason"},
                       {"message"},
                       {"evidence"}});
  for (const auto& [commit, change, error] : log.entries) {
    const Finding& finding = change.finding;
    table.add({commit->id, format_moment(commit->date), commit->author,
               std::string(name_of(change.direction)),
               std::string(change.direction == Direction::looser ? name_of(finding.kind) : ""),
               finding.case_id, finding.file, finding.line > 0 ? std::to_string(finding.line) : "",
               finding.metric, figure_cell(finding.before, "csv"), figure_cell(finding.after, "csv"),
               figure_cell(error, "csv"), finding.accepted ? "true" : "false",
               finding.accepted ? finding.reason : commit->subject, finding.message, finding.evidence});
  }
  return table.csv();
}

std::string subject_with_line(const Finding& finding) {
  return finding.case_id.empty() ? report::place_of(finding) : finding.case_id;
}

std::string steps_in_words(const Creep& creep) {
  std::vector<std::string> steps;
  for (const LogEntry& step : creep.steps) {
    const std::optional<double>& size = step.change.finding.size;
    steps.push_back(fmt::format("{} {}", report::short_commit(step.commit->id),
                                size ? judge::signed_percent(*size) : "any"));
  }
  return join(steps, ", ");
}

}  // namespace

std::string render(const Log& log, std::string_view format, bool colour) {
  if (format == "json") return json_text(log);
  if (format == "csv") return log_as_csv(log);
  report::Table table({{"commit", Column::name},
                       {"date"},
                       {"author"},
                       {"change"},
                       {"of", Column::name},
                       {"what"},
                       {"error", Column::figure},
                       {"reason"}});
  for (const auto& [commit, change, error] : log.entries) {
    const Finding& finding = change.finding;
    const std::string moment = format_moment(commit->date);
    table.add({report::short_commit(commit->id),
               moment.substr(0, moment.find('T')),
               commit->author,
               {std::string(name_of(change.direction)), tone_of(change.direction)},
               subject_with_line(finding),
               finding.message,
               figure_cell(error, format),
               finding.accepted ? "accepted: " + finding.reason : commit->subject});
  }
  return table_or("No limit or baseline changed.", table, format, colour);
}

std::string render(const CreepReport& report, std::string_view format, bool colour) {
  if (format == "json") return json_text(report);
  report::Table table({{"case", Column::name},
                       {"kind"},
                       {"size", Column::figure},
                       {"steps", Column::figure},
                       {"what"},
                       {"commits"}});
  for (const Creep& creep : report.creeps) {
    const std::optional<double>& size = creep.total.size;
    table.add({subject_with_line(creep.total), std::string(name_of(creep.total.kind)),
               size && format != "csv" ? judge::signed_percent(*size) : figure_cell(size, format),
               std::to_string(creep.steps.size()), creep.total.message, steps_in_words(creep)});
  }
  return table_or("Nothing has crept.", table, format, colour);
}

std::string render(const SlackReport& report, std::string_view format, bool colour) {
  if (format == "json") return json_text(report);
  report::Table table({{"case", Column::name},
                       {"fit"},
                       {"metric"},
                       {"limit", Column::figure},
                       {"error", Column::figure},
                       {"used", Column::figure},
                       {"place"},
                       {"paste", Column::name}});
  for (const Slack& slack : report.limits) {
    const double used = slack.error / slack.limit;
    table.add({slack.case_id,
               {std::string(name_of(slack.fit)), slack.fit == Fit::loose ? Tone::warning : Tone::bad},
               slack.metric,
               figure_cell(slack.limit, format),
               figure_cell(slack.error, format),
               format == "csv" ? figure_cell(used, format) : judge::percent(used),
               report::place_of({.file = slack.file, .line = slack.line}),
               slack.paste()});
  }
  return table_or("No limit is far too loose, and none is nearly used up.", table, format, colour);
}

}  // namespace opgate::audit
