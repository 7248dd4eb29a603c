#include "formats/latest.h"

#include <fmt/format.h>

#include <algorithm>

#include "stats/summary.h"

namespace opgate::formats {
namespace {

/// By date where every result has one, else the last in the file.
std::string newest_commit(const std::vector<Result>& results) {
  const bool dated =
      std::none_of(results.begin(), results.end(), [](const Result& r) { return r.info.date.empty(); });
  const Result* newest = &results.front();
  for (const Result& result : results) {
    if (!dated || result.info.date >= newest->info.date) newest = &result;
  }
  return newest->info.source.commit;
}

void add_rerun(CaseResult& kept, CaseResult rerun) {
  if (kept.status == CaseStatus::skipped || rerun.status == CaseStatus::crashed) {
    kept = std::move(rerun);
  } else if (kept.status == CaseStatus::ok) {
    for (Run& run : rerun.runs) {
      run.index = std::ssize(kept.runs);
      kept.runs.push_back(std::move(run));
    }
  }
}

Result join_results(std::vector<Result> results, bool by_device) {
  Result joined{.info = results.front().info};
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (by_device && i > 0)
      joined.info.environment.device.model += " and " + results[i].info.environment.device.model;
    for (CaseResult& measured : results[i].cases) {
      if (by_device) measured.id += fmt::format("/device={}", i);
      const auto [place, is_new] = places.try_emplace(measured.id, joined.cases.size());
      if (is_new) {
        joined.cases.push_back(std::move(measured));
      } else {
        add_rerun(joined.cases[place->second], std::move(measured));
      }
    }
  }
  for (CaseResult& measured : joined.cases) measured.time_ns = stats::summarise_time(measured.runs);
  if (by_device) joined.info.environment.device.bytes_per_s_limit.reset();
  return joined;
}

}  // namespace

Result latest_as_one(std::vector<Result> results, std::string_view name) {
  const std::string commit = newest_commit(results);
  const auto older =
      std::erase_if(results, [&](const Result& result) { return result.info.source.commit != commit; });
  // Only a file that names its devices can hold several, and such a file holds each once.
  const bool by_device = !results.front().info.environment.device.model.empty();
  Result latest =
      results.size() == 1 ? std::move(results.front()) : join_results(std::move(results), by_device);
  if (older > 0) {
    latest.info.notes.push_back(
        fmt::format("{} holds several commits, and its newest, {}, is compared.", name, commit));
  }
  return latest;
}

}  // namespace opgate::formats
