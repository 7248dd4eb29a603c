#include "tune/race.h"

#include <algorithm>

#include "model/documents.h"
#include "support/json_fields.h"
#include "text/table.h"
#include "text/units.h"

namespace opgate::tune {
namespace {

std::string label_of(const TuningChoice& choice) {
  return choice.impl + (choice.config.empty() ? "" : " " + choice.config);
}

Cell outcome_cell(const Race& race, bool check) {
  const Candidate& present = race.candidates[race.present];
  if (!race.failure.empty()) return {race.failure, Tone::bad};
  if (race.all_skipped()) return {present.rejected, Tone::faint};
  if (!race.winner) return {"no candidate is right; " + present.rejected, Tone::bad};
  if (!race.changes()) return {check ? "still the best" : "kept"};
  std::string why = label_of(present.choice) + " is out, " + present.rejected;
  if (race.ratio)
    why = fmt::format("{} takes {} longer", label_of(present.choice),
                      format_percent(1 / race.ratio->value - 1));
  if (!race.lost.empty()) why = "no provider offers " + race.lost;
  return {fmt::format("{}: {}", check ? "stale" : "new", why), check ? Tone::bad : Tone::good};
}

}  // namespace

std::string races_table(const std::vector<Race>& races, bool check, OutputFormat format, bool colour) {
  Table table({{"problem", Column::name},
               {"best", Column::name},
               {"time", Column::figure},
               {"library", Column::figure},
               {"candidates", Column::figure},
               {"rejected", Column::figure},
               {"outcome"}});
  const auto time = [](std::optional<double> ns) { return ns ? format_time(*ns) : ""; };
  for (const Race& race : races) {
    const TuningChoice best = race.winner ? race.candidates[*race.winner].choice : TuningChoice();
    const auto wrong = std::ranges::count_if(
        race.candidates, [](const Candidate& one) { return !one.rejected.empty() && !one.skipped; });
    table.add({race.spec.id, label_of(best), time(best.time_ns), time(best.default_ns),
               std::to_string(race.candidates.size()), wrong > 0 ? std::to_string(wrong) : "",
               outcome_cell(race, check)});
  }
  return table.render(format, colour);
}

std::string races_json(const std::vector<Race>& races) {
  Json problems = Json::array();
  for (const Race& race : races) {
    Json candidates = Json::array();
    for (const Candidate& one : race.candidates) {
      candidates.push_back({{"impl", one.choice.impl},
                            {"config", one.choice.config},
                            {"time_ns", json_of(one.choice.time_ns)},
                            {"rejected", one.rejected}});
    }
    problems.push_back({{"id", race.spec.id},
                        {"changed", race.winner && race.changes()},
                        {"present", candidates[race.present]},
                        {"best", race.winner ? candidates[*race.winner] : Json()},
                        {"ratio", race.ratio ? Json(race.ratio->value) : Json()},
                        {"error", race.failure.empty() ? Json() : Json(race.failure)},
                        {"candidates", candidates}});
  }
  return pretty_json({{"schema_version", schema_version}, {"kind", "races"}, {"problems", problems}});
}

}  // namespace opgate::tune
