// github-action-benchmark's data.js, one result an entry, and the plain list that its custom tools take.

#include "formats/builder.h"
#include "formats/loose_json.h"
#include "formats/time_unit.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::formats {
namespace {

struct Bench {
  std::string name;
  std::string unit;
  double value = 0;
  bool is_part = false;  ///< Go's figures come once glued together, and again one by one as "NAME - UNIT"
};

Bench bench_of(const Json& json, const Input& input) {
  Bench bench{text_of(member(json, "name")), text_of(member(json, "unit"))};
  const std::optional<double> value = number_of(member(json, "value"));
  if (bench.name.empty() || (!value && !member(json, "value").is_null())) {
    fail("{}: a benchmark lacks its name, or its value is no number: {}", input.name,
         compact_json(json).substr(0, 200));
  }
  bench.value = value.value_or(0);
  // "ns/op   685 B/op" holds other figures after its unit.
  const std::size_t figure = bench.unit.find_first_of("0123456789", bench.unit.find_first_of(" \t"));
  bench.unit = trim(std::string_view(bench.unit).substr(0, figure));
  if (bench.unit.empty()) bench.unit = input.options.unit;
  const std::string suffix = " - " + bench.unit;
  bench.is_part = bench.name.size() > suffix.size() && bench.name.ends_with(suffix);
  if (bench.is_part) bench.name.resize(bench.name.size() - suffix.size());
  return bench;
}

/// Chooses which of a benchmark's figures is its time, and keeps the others as counters. A time is
/// preferred to a rate, and Go's combined entry to its separate copy.
void add_benches(const Json& json, const std::string& prefix, ResultBuilder& result, const Input& input) {
  struct Choice {
    int rank = 0;
    std::string unit;
  };
  const auto rank_of = [](const Bench& bench) {
    const std::optional<TimeUnit> unit = time_unit(bench.unit);
    return !unit ? 0 : (unit->is_rate ? 1 : 3) + (bench.is_part ? 0 : 1);
  };
  std::vector<Bench> benches;
  std::map<std::string, Choice> choices;
  for (const Json& item : items_of(json)) {
    const Bench& bench = benches.emplace_back(bench_of(item, input));
    Choice& choice = choices[bench.name];
    if (rank_of(bench) > choice.rank) choice = {rank_of(bench), bench.unit};
  }
  for (const Bench& bench : benches) {
    CaseBuilder& builder = result[prefix + bench.name];
    const Choice& choice = choices[bench.name];
    if (choice.rank == 0)
      builder.skip(fmt::format("its unit, '{}', is no time or rate that opgate knows", bench.unit));
    if (choice.rank == 0 || bench.unit != choice.unit) {
      builder.measured().counters[bench.unit] = bench.value;
    } else if (rank_of(bench) == choice.rank) {
      const TimeUnit unit = time_unit(bench.unit).value();
      builder.take_unit(unit, input);
      builder.add_time(unit.to_ns(bench.value));
    }
  }
}

/// Suites often run the same benchmarks on different machines, and then their names must keep them apart.
bool suites_share_names(const Json& suites) {
  std::map<std::string, std::string> owners;
  for (const auto& [suite, entries] : suites.items()) {
    for (const Json& entry : items_of(entries)) {
      for (const Json& bench : items_of(member(entry, "benches"))) {
        if (owners.try_emplace(text_of(member(bench, "name")), suite).first->second != suite) return true;
      }
    }
  }
  return false;
}

/// Says which cases were skipped for their unit. A file with nothing else is an Error.
void report_unknown_units(std::vector<Result>& results, const Input& input) {
  std::string first;
  bool any_time = false;
  for (Result& result : results) {
    for (const CaseResult& measured : result.cases) {
      any_time = any_time || measured.time_ns;
      if (measured.status != CaseStatus::skipped || measured.counters.empty()) continue;
      result.info.notes.push_back(fmt::format("{} is left out: {}.", measured.id, measured.message));
      if (first.empty()) first = result.info.notes.back();
    }
  }
  if (!any_time && !first.empty())
    fail("{} holds no times. {} Convert the figures to a time or a rate.", input.name, first);
}

}  // namespace

Results read_action_benchmark(const Json& json, const Input& input) {
  constexpr const char* harness = "github-action-benchmark";
  const Json& suites = member(json, "entries");
  std::vector<ResultBuilder> builders;
  if (suites.is_object()) {
    const bool prefixed = suites_share_names(suites);
    for (const auto& [suite, entries] : suites.items()) {
      for (const Json& entry : items_of(entries)) {
        ResultBuilder& result = builders.emplace_back(harness, input);
        result.info.suite.name = suite;
        result.info.source.commit = text_of(member(member(entry, "commit"), "id"));
        take_date(member(entry, "date"), result.info);
        if (result.info.date.empty()) take_date(member(member(entry, "commit"), "timestamp"), result.info);
        add_benches(member(entry, "benches"), prefixed ? suite + "/" : "", result, input);
      }
    }
  } else if (!items_of(json).empty() && json.front().contains("name") && json.front().contains("value")) {
    add_benches(json, "", builders.emplace_back(harness, input), input);
  } else {
    return std::nullopt;
  }
  std::vector<Result> results = finish_all(std::move(builders));
  report_unknown_units(results, input);
  return results;
}

}  // namespace opgate::formats
