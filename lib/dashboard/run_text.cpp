// One run in full, for `opgate history show`.
#include <fmt/format.h>

#include "dashboard/runs.h"
#include "report/figures.h"
#include "report/wording.h"
#include "support/text.h"
#include "text/table.h"
#include "text/units.h"

namespace opgate::dashboard {
namespace {

Table facts_table(const history::Entry& entry) {
  const RunInfo& info = entry.result.info;
  Table table({{"run"}, {info.id}});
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

Table findings_table(const history::Entry& entry) {
  Table table({{"finding"}, {"case", Column::name}, {"what"}, {"accepted because"}});
  if (!entry.judgement) return table;
  for (const Finding& finding : entry.judgement->findings) {
    table.add({{name_of(finding.kind), finding.fails() ? Tone::bad : Tone::normal},
               report::subject_of(finding),
               report::describe(finding),
               finding.reason});
  }
  return table;
}

Table cases_table(const Result& result, bool for_programs) {
  const char* unit = for_programs ? "_ns" : "";
  Table table({{"case", Column::name},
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
      return for_programs ? fmt::format("{}", ns->value) : format_time(*ns);
    };
    std::string error;
    if (const OutputError* worst = measured.worst_error())
      error = for_programs ? fmt::format("{}", worst->rel_l2.value) : format_error(worst->rel_l2.value);
    std::string memory;
    if (measured.peak_memory)
      memory = for_programs ? std::to_string(*measured.peak_memory)
                            : format_bytes(static_cast<double>(*measured.peak_memory));
    table.add({measured.id, name_of(measured.status), time(measured.time_ns), time(measured.call_ns), error,
               memory, for_programs ? measured.main_kernel() : report::short_kernel(measured.main_kernel()),
               measured.message});
  }
  return table;
}

}  // namespace

std::string run_text(const history::Entry& entry, OutputFormat format, bool colour) {
  if (format == OutputFormat::json) return history::pretty_entry_text(entry);
  if (format == OutputFormat::csv) return cases_table(entry.result, true).csv();
  std::vector<std::string> parts;
  for (const Table& table : {facts_table(entry), findings_table(entry), cases_table(entry.result, false)}) {
    if (!table.empty()) parts.push_back(table.render(format, colour));
  }
  return join(parts, "\n");
}

}  // namespace opgate::dashboard
