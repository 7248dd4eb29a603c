#include "history/entry.h"

#include "model/documents.h"
#include "model/fields.h"
#include "support/digest.h"

namespace opgate::history {

void list_fields(auto& f, Judgement& v) {
  f.required("verdict", v.outcome);
  f.required("mode", v.mode);
  f("base_commit", v.base_commit);
  f("notes", v.notes);
  f("findings", v.findings);
}

namespace {

struct Addition {
  std::int64_t recorded_us = 0;
  std::optional<Judgement> judgement;
};

void list_fields(auto& f, Addition& v) {
  f("recorded_us", v.recorded_us);
  f("judgement", v.judgement);
}

Json document_of(const Entry& entry) {
  Json document = {{"schema_version", schema_version}, {"kind", "result"}};
  document.update(json_of(entry.result.info));
  document["history"] = json_of(Addition{entry.recorded_us, entry.judgement});
  document["cases"] = json_of(entry.result.cases);
  return document;
}

}  // namespace

Judgement judgement_of(const Verdict& verdict) {
  return {verdict.outcome, verdict.mode, verdict.base ? verdict.base->source.commit : "", verdict.notes,
          verdict.findings};
}

std::string entry_text(const Entry& entry) {
  return compact_json(document_of(entry)) + "\n";
}

std::string pretty_entry_text(const Entry& entry) {
  return pretty_json(document_of(entry));
}

Entry parse_entry(std::string_view text, std::string_view name) {
  const Json document = parse_json(text, name);
  Entry entry{result_from_json(document, name)};
  entry.result.info.id = run_id_of(entry.result);
  if (const auto found = document.find("history"); found != document.end()) {
    auto addition = read_json_as<Addition>(*found, name);
    entry.judgement = std::move(addition.judgement);
    entry.recorded_us = addition.recorded_us;
  }
  return entry;
}

std::string run_id_of(const Result& result) {
  constexpr std::size_t digits = 32;
  if (!result.info.id.empty()) return result.info.id;
  return sha256(compact_json(json_of(result.info)) + compact_json(json_of(result.cases))).substr(0, digits);
}

}  // namespace opgate::history
