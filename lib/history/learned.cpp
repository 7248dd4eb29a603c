#include <algorithm>

#include "history/record.h"
#include "history/series.h"
#include "judge/threshold.h"
#include "stats/change_points.h"

namespace opgate::history {
namespace {

constexpr std::size_t least_runs_to_learn = 20;
constexpr std::size_t most_runs_to_learn = 100;
/// With this many changes of card from one run to the next, the gaps between cards are part of the noise.
constexpr int least_card_changes = 10;

/// Differences between branches are real and must not count as noise, so one branch is learned from: the
/// usual name of a main line or else the busiest. Git is not asked, since the clone of a CI job often has no
/// other commit.
std::string branch_to_learn_from(const std::vector<PastRun>& runs) {
  std::map<std::string, std::size_t> counts;
  for (const PastRun& run : runs) ++counts[run.branch];
  for (const char* name : usual_main_branches) {
    if (counts.contains(name)) return name;
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

/// The latest points that show the noise which a run on `card` meets against a baseline from `baseline_card`.
std::vector<Point> points_to_learn_from(std::vector<Point> points, const std::vector<PastRun>& runs,
                                        const std::string& card, const std::string& baseline_card) {
  const auto latest = [](std::vector<Point> all) {
    if (all.size() > most_runs_to_learn) all.erase(all.begin(), all.end() - most_runs_to_learn);
    return all.size() >= least_runs_to_learn ? all : std::vector<Point>();
  };
  if (card == baseline_card) {
    std::vector<Point> own = points;
    std::erase_if(own, [&](const Point& point) { return runs[point.run].card != card; });
    if (own.size() >= least_runs_to_learn) return latest(std::move(own));
  }
  points = latest(std::move(points));
  int changes = 0;
  for (std::size_t i = 1; i < points.size(); ++i)
    changes += runs[points[i].run].card != runs[points[i - 1].run].card ? 1 : 0;
  return changes >= least_card_changes ? points : std::vector<Point>();
}

}  // namespace

std::map<std::string, double> learned_thresholds(const fs::path& db, const Device& device,
                                                 const Device* baseline, const Renames& renames) {
  std::map<std::string, double> thresholds;
  if (!has_history(db)) return thresholds;
  // The gate cannot wait for a long history to be read whole, and old noise says little.
  constexpr std::int64_t recent_runs = 400;
  const std::string model = device_slug(device);
  Reader reader(db);
  const std::vector<PastRun> runs = reader.runs({model, recent_runs});
  if (runs.size() < least_runs_to_learn) return thresholds;

  // A learned threshold for unpaired runs is never tighter than the one for paired runs.
  const double least = traits_of(device.kind).paired_threshold;
  const std::string branch = branch_to_learn_from(runs);
  std::map<std::string, std::uint32_t> last_run;  // of two timers, the one in use now counts
  for (const SeriesKey& key : reader.keys(renames)) {
    if (key.device != model) continue;
    std::vector<Point> all = reader.points(key, TrendMetric::time);
    std::erase_if(all, [&](const Point& point) { return runs[point.run].is_beside(branch); });
    if (all.empty() || all.back().run < last_run[key.id]) continue;
    last_run[key.id] = all.back().run;
    thresholds.erase(key.id);
    std::vector<double> times;
    for (const Point& point :
         points_to_learn_from(all, runs, device.uuid, (baseline != nullptr ? *baseline : device).uuid))
      times.push_back(point.value);
    if (times.empty()) continue;
    const double ticks = traits_of(device.kind).least_ns / times.back();
    thresholds[key.id] = std::max({least, ticks, stats::threshold_from_noise(times)});
  }
  return thresholds;
}

}  // namespace opgate::history
