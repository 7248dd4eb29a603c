#include "dashboard/runs.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/documents.h"
#include "report/escape.h"
#include "report/figures.h"
#include "report/table.h"
#include "report/units.h"
#include "report/wording.h"
#include "support/json.h"
#include "support/text.h"

namespace opgate::dashboard {
namespace {

std::string field_text(const history::Field& field) {
  if (const auto* text = std::get_if<std::string>(&field)) return *text;
  if (const auto* whole = std::get_if<std::int64_t>(&field)) return std::to_string(*whole);
  const auto* number = std::get_if<double>(&field);
  return number != nullptr ? fmt::format("{}", *number) : "";
}

Json field_json(const history::Field& field) {
  if (const auto* text = std::get_if<std::string>(&field)) return *text;
  if (const auto* whole = std::get_if<std::int64_t>(&field)) return *whole;
  const auto* number = std::get_if<double>(&field);
  return number != nullptr ? Json(*number) : Json();
}

std::string rows_json(const history::Rows& rows, std::string_view name) {
  std::vector<std::string> keys;
  for (std::string key : rows.columns) {
    while (std::find(keys.begin(), keys.end(), key) != keys.end()) key += "_";  // a join may name two alike
    keys.push_back(key);
  }
  std::string text = fmt::format(R"({{"schema_version":{},"{}":[)", schema_version, name);
  for (const std::vector<history::Field>& row : rows.rows) {
    Json object = Json::object();
    for (std::size_t i = 0; i < row.size(); ++i) object[keys[i]] = field_json(row[i]);
    text.append(text.back() == '[' ? "\n" : ",\n").append(compact_json(object));
  }
  return text + "]}\n";
}

report::Table facts_table(const history::Entry& entry) {
  const RunInfo& info = entry.result.info;
  report::Table table({{"run"}, {info.id}});
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) table.add({name, value});
  };
  add("date", info.date);
  add("commit", info.source.commit + (info.source.dirty ? " with uncommitted changes" : ""));
  add("branch", info.source.branch);
  add("pull request", info.source.pull_request);
  add("complete", info.complete ? "" : "no");
  add("harness", info.harness);
  add("suite", info.suite.name);
  add("device", device_slug(info.environment.device));
  add("card", info.environment.device.uuid);
  add("timer", std::string(name_of(info.environment.timer)));
  for (const auto& [name, version] : info.environment.versions) add(name, version);
  for (const auto& [name, value] : info.environment.variables) add(name, value);
  for (const std::string& disturbance : info.environment.disturbances) add("disturbance", disturbance);
  for (const std::string& note : info.notes) add("note", note);
  if (entry.judgement) {
    add("verdict", fmt::format("{} ({})", name_of(entry.judgement->outcome), name_of(entry.judgement->mode)));
    add("base", entry.judgement->base_commit);
    for (const std::string& note : entry.judgement->notes) add("note", note);
  }
  return table;
}

report::Table findings_table(const history::Entry& entry) {
  report::Table table({{"finding"}, {"case", report::Column::name}, {"what"}, {"accepted because"}});
  if (!entry.judgement) return table;
  for (const Finding& finding : entry.judgement->findings) {
    table.add(
        {{std::string(name_of(finding.kind)), finding.fails() ? report::Tone::bad : report::Tone::normal},
         report::subject_of(finding),
         report::describe(finding),
         finding.reason});
  }
  return table;
}

report::Table cases_table(const Result& result, bool for_programs) {
  using report::Column;
  const char* unit = for_programs ? "_ns" : "";
  report::Table table({{"case", Column::name},
                       {"status"},
                       {fmt::format("time{}", unit), Column::figure},
                       {fmt::format("call{}", unit), Column::figure},
                       {"rel_l2", Column::figure},
                       {"peak_memory", Column::figure},
                       {"kernel", Column::name},
                       {"message"}});
  for (const CaseResult& measured : result.cases) {
    const auto time = [&](const std::optional<Estimate>& ns) {
      if (!ns) return std::string();
      return for_programs ? fmt::format("{}", ns->value) : report::format_time(*ns);
    };
    std::string error;
    if (const OutputError* worst = measured.accuracy ? measured.accuracy->worst() : nullptr)
      error =
          for_programs ? fmt::format("{}", worst->rel_l2.value) : report::format_error(worst->rel_l2.value);
    std::string memory;
    if (measured.peak_memory)
      memory = for_programs ? std::to_string(*measured.peak_memory)
                            : report::format_bytes(static_cast<double>(*measured.peak_memory));
    table.add({measured.id, std::string(name_of(measured.status)), time(measured.time_ns),
               time(measured.call_ns), error, memory,
               for_programs ? measured.main_kernel() : report::short_kernel(measured.main_kernel()),
               measured.message});
  }
  return table;
}

}  // namespace

std::string rows_text(const history::Rows& rows, std::string_view name, std::string_view format) {
  if (format == "json") return rows_json(rows, name);
  std::vector<report::Column> columns;
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    const bool text = rows.rows.empty() || std::holds_alternative<std::string>(rows.rows.front()[i]);
    columns.push_back({rows.columns[i], text ? report::Column::text : report::Column::figure});
  }
  report::Table table(columns);
  for (const std::vector<history::Field>& row : rows.rows) {
    std::vector<report::Cell> cells;
    cells.reserve(row.size());
    for (const history::Field& field : row) cells.emplace_back(field_text(field));
    table.add(std::move(cells));
  }
  return table.empty() && format != "csv" ? "No rows.\n" : table.render(format, false);
}

std::string run_list_text(const history::Rows& runs, std::string_view format, bool colour) {
  if (format == "json" || format == "csv") return rows_text(runs, "runs", format);
  if (runs.rows.empty()) return "No run matches.\n";
  constexpr std::size_t short_run_id = 12;
  using report::Column;
  report::Table table({{"run", Column::name},
                       {"date"},
                       {"commit", Column::name},
                       {"branch", Column::name},
                       {"device"},
                       {"cases", Column::figure},
                       {"verdict"},
                       {"failures", Column::figure},
                       {"off the main line"}});
  for (const std::vector<history::Field>& row : runs.rows) {
    const auto field = [&](std::string_view name) {
      return field_text(row.at(static_cast<std::size_t>(
          std::find(runs.columns.begin(), runs.columns.end(), name) - runs.columns.begin())));
    };
    std::vector<std::string> reasons;
    if (!field("pull_request").empty()) reasons.push_back("pull request " + field("pull_request"));
    if (field("dirty") == "1") reasons.emplace_back("uncommitted changes");
    if (field("experiment") == "1") reasons.emplace_back("experiment");
    if (field("complete") == "0") reasons.emplace_back("incomplete");
    table.add({field("run_id").substr(0, short_run_id),
               field("date"),
               report::short_commit(field("commit_id")),
               field("branch"),
               field("device"),
               field("cases"),
               {field("verdict"), field("verdict") == "fail" ? report::Tone::bad : report::Tone::normal},
               field("failures") == "0" ? "" : field("failures"),
               join(reasons, ", ")});
  }
  return table.render(format, colour);
}

std::string run_text(const history::Entry& entry, std::string_view format, bool colour) {
  if (format == "json") return history::pretty_entry_text(entry);
  if (format == "csv") return cases_table(entry.result, true).csv();
  std::vector<std::string> parts;
  for (const report::Table& table :
       {facts_table(entry), findings_table(entry), cases_table(entry.result, false)}) {
    if (!table.empty()) parts.push_back(table.render(format, colour));
  }
  return join(parts, "\n");
}

}  // namespace opgate::dashboard
