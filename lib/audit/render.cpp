#include "audit/render.h"

#include <fmt/format.h>

#include "model/documents.h"
#include "report/wording.h"
#include "support/json_fields.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/table.h"
#include "text/units.h"

namespace opgate::audit {
namespace {

Tone tone_of(Direction direction) {
  if (direction == Direction::looser) return Tone::bad;
  return direction == Direction::tighter ? Tone::good : Tone::faint;
}

std::string log_as_csv(const Log& log) {
  Table table({{"commit"},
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
    table.add({commit->id, format_moment(commit->date), commit->author, name_of(change.direction),
               change.direction == Direction::looser ? name_of(finding.kind) : "", finding.case_id,
               finding.file, finding.line > 0 ? std::to_string(finding.line) : "", finding.metric_name(),
               figure_cell(finding.before, OutputFormat::csv, prose::figure),
               figure_cell(finding.after, OutputFormat::csv, prose::figure),
               figure_cell(error, OutputFormat::csv, prose::figure), finding.accepted ? "true" : "false",
               finding.accepted ? finding.reason : commit->subject, finding.message, finding.evidence});
  }
  return table.csv();
}

std::string steps_in_words(const Creep& creep) {
  std::vector<std::string> steps;
  for (const LogEntry& step : creep.steps) {
    const std::optional<double>& size = step.change.finding.size;
    steps.push_back(
        fmt::format("{} {}", short_commit(step.commit->id), size ? prose::signed_percent(*size) : "any"));
  }
  return join(steps, ", ");
}

// The documents of schemas/audit.schema.json.

using json_fields::Writer;

void write_subject(Writer& f, const Finding& finding) {
  f("case", finding.case_id);
  f("file", finding.file);
  f.unless_default("line", finding.line);
  f.derived("metric", finding.metric_name());
  f("before", finding.before);
  f("after", finding.after);
  f("size", finding.size);
  f.required("message", finding.message);
  f("evidence", finding.evidence);
}

Json entry_json(const LogEntry& entry) {
  const Finding& finding = entry.change.finding;
  Writer f;
  f.required("commit", entry.commit->id);
  f.required("date", format_moment(entry.commit->date));
  f.required("author", entry.commit->author);
  f.required("direction", entry.change.direction);
  if (entry.change.direction == Direction::looser) f.required("kind", finding.kind);
  write_subject(f, finding);
  f("error", entry.error);
  f.required("accepted", finding.accepted);
  f.required("reason", finding.accepted ? finding.reason : entry.commit->subject);
  return std::move(f.object);
}

Json creep_json(const Creep& creep) {
  Writer f;
  f.required("kind", creep.total.kind);
  write_subject(f, creep.total);
  f.object.emplace_back("steps", transformed(creep.steps, entry_json));
  return std::move(f.object);
}

Json headroom_json(const Headroom& headroom) {
  Writer f;
  f.required("case", headroom.case_id);
  f.required("fit", headroom.fit);
  f.required("metric", headroom.metric);
  f.required("limit", headroom.limit);
  f.required("error", headroom.error);
  f("suggested", headroom.suggested);
  f("paste", headroom.paste());
  f("file", headroom.file);
  f.unless_default("line", headroom.line);
  return std::move(f.object);
}

std::string document(const char* kind, const std::vector<std::string>& notes, const char* key, Json items) {
  return pretty_json(
      {{"schema_version", schema_version}, {"kind", kind}, {"notes", notes}, {key, std::move(items)}});
}

}  // namespace

std::string render(const Log& log, OutputFormat format, bool colour) {
  if (format == OutputFormat::json)
    return document("audit-log", log.notes, "changes", transformed(log.entries, entry_json));
  if (format == OutputFormat::csv) return log_as_csv(log);
  Table table({{"commit", Column::name},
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
    table.add({short_commit(commit->id),
               moment.substr(0, moment.find('T')),
               commit->author,
               {name_of(change.direction), tone_of(change.direction)},
               report::case_or_place(finding),
               finding.message,
               figure_cell(error, format, prose::figure),
               finding.accepted ? "accepted: " + finding.reason : commit->subject});
  }
  return table.render(format, colour, "No limit or baseline changed.");
}

std::string render(const CreepReport& report, OutputFormat format, bool colour) {
  if (format == OutputFormat::json)
    return document("audit-creep", report.notes, "creep", transformed(report.creeps, creep_json));
  Table table({{"case", Column::name},
               {"kind"},
               {"size", Column::figure},
               {"steps", Column::figure},
               {"what"},
               {"commits"}});
  for (const Creep& creep : report.creeps) {
    table.add({report::case_or_place(creep.total), name_of(creep.total.kind),
               figure_cell(creep.total.size, format, prose::signed_percent),
               std::to_string(creep.steps.size()), creep.total.message, steps_in_words(creep)});
  }
  return table.render(format, colour, "Nothing has crept.");
}

std::string render(const HeadroomReport& report, OutputFormat format, bool colour) {
  if (format == OutputFormat::json)
    return document("audit-slack", report.notes, "limits", transformed(report.limits, headroom_json));
  Table table({{"case", Column::name},
               {"fit"},
               {"metric"},
               {"limit", Column::figure},
               {"error", Column::figure},
               {"used", Column::figure},
               {"place"},
               {"paste", Column::name}});
  for (const Headroom& headroom : report.limits) {
    table.add({headroom.case_id,
               {name_of(headroom.fit), headroom.fit == Fit::loose ? Tone::warning : Tone::bad},
               headroom.metric,
               figure_cell(headroom.limit, format, prose::figure),
               figure_cell(headroom.error, format, prose::figure),
               figure_cell(headroom.error / headroom.limit, format, prose::percent),
               report::place_of({.file = headroom.file, .line = headroom.line}),
               headroom.paste()});
  }
  return table.render(format, colour, "No limit is far too loose, and none is nearly used up.");
}

}  // namespace opgate::audit
