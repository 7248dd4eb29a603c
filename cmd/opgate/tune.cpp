#include <algorithm>

#include "measure/tuned.h"
#include "measure_flags.h"
#include "model/documents.h"
#include "output.h"
#include "report/table.h"
#include "report/units.h"
#include "support/json_fields.h"
#include "tune/race.h"

namespace opgate::cli {
namespace {

struct TuneFlags {
  SharedFlags shared;
  MeasureFlags measure;
  bool check = false;
  std::optional<double> margin;
};

std::string tune_label(const TuningChoice& choice) {
  return choice.impl + (choice.config.empty() ? "" : " " + choice.config);
}

bool tune_all_skipped(const tune::Race& race) {
  return std::all_of(race.candidates.begin(), race.candidates.end(),
                     [](const tune::Candidate& one) { return one.skipped; });
}

report::Cell tune_outcome(const tune::Race& race, bool check) {
  const tune::Candidate& present = race.candidates[race.present];
  if (tune_all_skipped(race)) return {present.rejected, report::Tone::faint};
  if (!race.winner) return {"no candidate is right; " + present.rejected, report::Tone::bad};
  if (!race.changes()) return {check ? "still the best" : "kept"};
  const std::string why = race.ratio ? fmt::format("takes {:.1f}% longer", 100 / race.ratio->value - 100)
                                     : "is out, " + present.rejected;
  return {fmt::format("{}: {} {}", check ? "stale" : "new", tune_label(present.choice), why),
          check ? report::Tone::bad : report::Tone::good};
}

std::string tune_as_table(const std::vector<tune::Race>& races, const TuneFlags& flags) {
  using report::Column;
  report::Table table({{"problem", Column::name},
                       {"best", Column::name},
                       {"time", Column::figure},
                       {"library", Column::figure},
                       {"candidates", Column::figure},
                       {"rejected", Column::figure},
                       {"outcome"}});
  const auto time = [](std::optional<double> ns) { return ns ? report::format_time(*ns) : ""; };
  for (const tune::Race& race : races) {
    const TuningChoice best = race.winner ? race.candidates[*race.winner].choice : TuningChoice();
    const auto wrong =
        std::count_if(race.candidates.begin(), race.candidates.end(),
                      [](const tune::Candidate& one) { return !one.rejected.empty() && !one.skipped; });
    table.add({race.spec.id, tune_label(best), time(best.time_ns), time(best.default_ns),
               std::to_string(race.candidates.size()), wrong > 0 ? std::to_string(wrong) : "",
               tune_outcome(race, flags.check)});
  }
  return table.render(flags.shared.format, use_colour());
}

std::string tune_as_json(const std::vector<tune::Race>& races) {
  Json problems = Json::array();
  for (const tune::Race& race : races) {
    Json candidates = Json::array();
    for (const tune::Candidate& one : race.candidates) {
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
                        {"candidates", candidates}});
  }
  return pretty_json({{"schema_version", schema_version}, {"kind", "races"}, {"problems", problems}});
}

ExitCode tune_suite(const TuneFlags& flags) {
  const measure::Checkout checkout = measure::open_checkout(flags.shared.location());
  measure::Session session(checkout, checkout, flags.measure.options(flags.shared));
  const fs::path path = measure::tuning_file(checkout.location, session.environment().device);
  Tuning tuning = load_tuning(path);
  if (flags.check && tuning.tables.empty())
    fail("there is no tuning table at {}. Make one with: opgate tune", display_path(path));
  if (flags.check && tuning.table_for(session.catalog().libraries) == nullptr) {
    tell("the table is for other library versions, so the libraries' own choices are the present ones");
  }
  constexpr double default_margin = 0.02;
  const std::vector<Case> cases = suite::select(session.cases(), flags.measure.selection(flags.shared));
  const std::vector<tune::Race> races =
      tune::run_races(session, cases, tuning, flags.margin.value_or(default_margin));
  if (races.empty())
    fail("there is nothing to tune: each of these problems has one implementation, with no candidates.");
  if (!flags.check) {
    tuning.device = session.environment().device.model;
    tune::record_winners(races, session.catalog().libraries, tuning);
    save_document(path, tuning_text(tuning));
    tell("wrote " + display_path(path));
  }
  if (flags.shared.output) save_document(*flags.shared.output, tune_as_json(races));
  print(flags.shared.format == "json" ? tune_as_json(races) : tune_as_table(races, flags));
  const bool amiss = std::any_of(races.begin(), races.end(), [&](const tune::Race& race) {
    return race.winner ? flags.check && race.changes() : !tune_all_skipped(race);
  });
  return amiss ? ExitCode::fail : ExitCode::pass;
}

void define_tune(const Command& command) {
  auto& flags = command.state<TuneFlags>();
  command.flag("--check", flags.check,
               "Write nothing; fail where a choice is no longer the best, and say what it costs");
  command.share("--margin", flags.margin,
                "How much quicker a candidate must be to replace a choice (default: 2%)");
  flags.measure.add_selection(command, flags.shared);
  flags.measure.add_sampling(command);
  flags.shared.add_output(command, "Write every candidate's time and fate as JSON");
  flags.shared.add_format(command, {"table", "json", "markdown", "csv"});
  command.example("opgate tune --filter '*/tuned/*'",
                  "Choose for the problems that the suite runs as `tuned`");
  command.example("opgate tune --check", "After a driver upgrade, or in a nightly job");
  command.action([&flags] { return tune_suite(flags); });
}

const Registration tune_registration(Group::setup, "tune",
                                     "Race implementations, and keep the quickest right one for each problem",
                                     define_tune);

}  // namespace
}  // namespace opgate::cli
