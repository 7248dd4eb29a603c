// Rows of a query, and the list of runs.
#include <fmt/format.h>

#include <algorithm>

#include "dashboard/runs.h"
#include "model/documents.h"
#include "support/json.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/table.h"
#include "text/units.h"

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
    while (contains(keys, key)) key += "_";  // a join may name two alike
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

}  // namespace

std::string rows_text(const history::Rows& rows, std::string_view name, OutputFormat format) {
  if (format == OutputFormat::json) return rows_json(rows, name);
  std::vector<Column> columns;
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    const bool text = rows.rows.empty() || std::holds_alternative<std::string>(rows.rows.front()[i]);
    columns.push_back({rows.columns[i], text ? Column::text : Column::figure});
  }
  Table table(columns);
  for (const std::vector<history::Field>& row : rows.rows)
    table.add(transformed(row, [](const history::Field& field) { return Cell(field_text(field)); }));
  return table.render(format, false, "No rows.");
}

std::string run_list_text(const history::Rows& runs, OutputFormat format, bool colour) {
  if (format == OutputFormat::json || format == OutputFormat::csv) return rows_text(runs, "runs", format);
  if (runs.rows.empty()) return "No run matches.\n";
  constexpr std::size_t short_run_id = 12;
  Table table({{"run", Column::name},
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
               short_commit(field("commit_id")),
               field("branch"),
               field("device"),
               field("cases"),
               {field("verdict"), field("verdict") == "fail" ? Tone::bad : Tone::normal},
               field("failures") == "0" ? "" : field("failures"),
               join(reasons, ", ")});
  }
  return table.render(format, colour);
}

}  // namespace opgate::dashboard
