// Google Benchmark's JSON: one row a repetition, with aggregates among them.
#include <set>

#include "formats/builder.h"
#include "formats/loose_json.h"
#include "formats/time_unit.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::formats {
namespace {

struct RowName {
  std::string benchmark;
  std::string aggregate;  ///< empty for a repetition
};

/// Before 1.5 a row did not say what it was. There a lone X_word is an aggregate if X_mean and X_stddev
/// exist.
RowName name_of_row(const Json& row, const std::map<std::string, int>& counts) {
  const std::string name = text_of(member(row, "name"));
  const std::string type = text_of(member(row, "run_type"));
  const std::size_t bar = name.rfind('_');
  if (type == "iteration" || bar == std::string::npos) return {name};
  RowName parts{name.substr(0, bar), name.substr(bar + 1)};
  if (type == "aggregate") {
    if (member(row, "run_name").is_string() && !text_of(member(row, "aggregate_name")).empty()) {
      parts = {text_of(member(row, "run_name")), text_of(member(row, "aggregate_name"))};
    }
    return parts;
  }
  const bool has_aggregates =
      counts.contains(parts.benchmark + "_mean") && counts.contains(parts.benchmark + "_stddev");
  const bool is_fit = row.contains("big_o") || row.contains("rms");
  return is_fit || (has_aggregates && counts.at(name) == 1) ? parts : RowName{name};
}

double time_of_row(const Json& row, const Input& input) {
  const std::string where = fmt::format("{}: {}", input.name, text_of(member(row, "name")));
  const std::string unit = row.contains("time_unit") ? text_of(member(row, "time_unit")) : input.options.unit;
  if (unit.empty()) fail("{} has no time_unit. Give the unit with --unit.", where);
  if (!row.contains("real_time"))
    fail("{} has no real_time. Write the file with --benchmark_out_format=json.", where);
  return require_time_unit(unit, where).to_ns(number_of(member(row, "real_time")).value_or(0));
}

void copy_counters(const Json& row, double time_ns, CaseResult& measured) {
  static const std::set<std::string_view> own_keys{"family_index", "per_family_instance_index",
                                                   "repetitions",  "repetition_index",
                                                   "threads",      "iterations",
                                                   "real_time",    "cpu_time"};
  for (const auto& [key, value] : row.items()) {
    if (value.is_number() && !own_keys.contains(key)) measured.counters.emplace(key, value.get<double>());
  }
  const std::optional<double> rate = number_of(member(row, "bytes_per_second"));
  if (rate > 0.0 && !measured.bytes) measured.bytes = *rate * time_ns * 1e-9;
}

void add_repetition(const Json& row, CaseBuilder& builder, const Input& input) {
  if (member(row, "error_occurred") == true) {
    builder.crash(std::string(trim(text_of(member(row, "error_message")))));
  } else if (member(row, "skipped") == true) {
    builder.skip(text_of(member(row, "skip_message")));
  } else {
    const double time_ns = time_of_row(row, input);
    builder.add_time(time_ns);
    copy_counters(row, time_ns, builder.measured());
  }
}

}  // namespace

Results read_google_benchmark(const Json& json, const Input& input) {
  if (!member(json, "benchmarks").is_array() || !json.contains("context")) {
    const Json::array_t& rows = items_of(member(json, "benchmarks"));
    if (rows.empty() || !rows.front().contains("real_time")) return std::nullopt;
  }
  const Json::array_t& rows = items_of(member(json, "benchmarks"));
  std::map<std::string, int> counts;
  for (const Json& row : rows) ++counts[text_of(member(row, "name"))];
  if (counts.contains("")) fail("{}: a row of \"benchmarks\" has no name.", input.name);

  std::vector<ResultBuilder> builders{ResultBuilder("Google Benchmark", input)};
  ResultBuilder& result = builders.front();
  take_date(member(member(json, "context"), "date"), result.info);
  if (member(member(json, "context"), "cpu_scaling_enabled") == true) {
    result.info.notes.emplace_back("CPU frequency scaling was on, which adds noise to the times.");
  }
  // An aggregate is no sample. The median, or else the mean, stands in where the repetitions were not kept.
  std::map<std::string, const Json*> stand_ins;
  for (const Json& row : rows) {
    const RowName name = name_of_row(row, counts);
    if (name.aggregate.empty()) {
      add_repetition(row, result[name.benchmark], input);
    } else if (name.aggregate == "median" || name.aggregate == "mean") {
      result[name.benchmark];  // keeps the file's order
      const Json*& stand_in = stand_ins[name.benchmark];
      if (stand_in == nullptr || name.aggregate == "median") stand_in = &row;
    }
  }
  for (const auto& [benchmark, row] : stand_ins) {
    if (!result[benchmark].has_times()) add_repetition(*row, result[benchmark], input);
  }
  return finish_all(std::move(builders));
}

}  // namespace opgate::formats
