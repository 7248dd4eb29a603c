// The documents of schemas/audit.schema.json.
#include "audit/render.h"
#include "model/documents.h"
#include "support/json_fields.h"

namespace opgate::audit {
namespace {

using json_fields::Writer;

void write_subject(Writer& f, const Finding& finding) {
  f("case", finding.case_id);
  f("file", finding.file);
  f.unless_default("line", finding.line);
  f("metric", finding.metric);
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

template <class Item>
Json array_json(const std::vector<Item>& items, Json (*item_json)(const Item&)) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(item_json(item));
  return list;
}

Json creep_json(const Creep& creep) {
  Writer f;
  f.required("kind", creep.total.kind);
  write_subject(f, creep.total);
  f.object.emplace_back("steps", array_json(creep.steps, entry_json));
  return std::move(f.object);
}

Json slack_json(const Slack& slack) {
  Writer f;
  f.required("case", slack.case_id);
  f.required("fit", slack.fit);
  f.required("metric", slack.metric);
  f.required("limit", slack.limit);
  f.required("error", slack.error);
  f("suggested", slack.suggested);
  f("paste", slack.paste());
  f("file", slack.file);
  f.unless_default("line", slack.line);
  return std::move(f.object);
}

std::string document(const char* kind, const std::vector<std::string>& notes, const char* key, Json items) {
  return pretty_json(
      {{"schema_version", schema_version}, {"kind", kind}, {"notes", notes}, {key, std::move(items)}});
}

}  // namespace

std::string json_text(const Log& log) {
  return document("audit-log", log.notes, "changes", array_json(log.entries, entry_json));
}

std::string json_text(const CreepReport& report) {
  return document("audit-creep", report.notes, "creep", array_json(report.creeps, creep_json));
}

std::string json_text(const SlackReport& report) {
  return document("audit-slack", report.notes, "limits", array_json(report.limits, slack_json));
}

}  // namespace opgate::audit
