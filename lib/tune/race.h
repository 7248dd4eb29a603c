// Races the candidates for each problem. All are measured once; then the quickest right one meets the present
// choice in a paired run, since the quickest of many single runs is partly luck.
#pragma once

#include "model/tuning.h"
#include "model/verdict.h"
#include "sources/suite_run.h"
#include "text/output_format.h"

namespace opgate::tune {

struct Candidate {
  TuningChoice choice;
  std::string rejected;  ///< why it cannot win; empty where it can
  bool skipped = false;  ///< it cannot run this problem, which is no fault
};

struct Race {
  Case spec;  ///< the problem on the default inputs, and the rules that its candidates are held to
  std::vector<Candidate> candidates;
  std::size_t present = 0;
  /// Empty where no candidate is right.
  std::optional<std::size_t> winner;
  /// The winner's time over the present choice's, where it replaces one that works.
  std::optional<Estimate> ratio;
  std::string lost;     ///< the table's implementation, where no provider offers it any more
  std::string failure;  ///< why some candidates could not be listed

  [[nodiscard]] bool changes() const { return winner != present || !lost.empty(); }
  [[nodiscard]] bool all_skipped() const;
};

/// One race for each distinct problem of `cases` that has a choice of candidates or a `tuned` case. The
/// run's base must be its head. A challenger must be quicker by `margin`, a share. Throws Interrupted.
std::vector<Race> run_races(sources::SuiteRun& suite_run, const std::vector<Case>& cases,
                            const Tuning& tuning, double margin);

/// With `check`, a choice that is no longer the best fails too. Undecided where no problem could run.
Outcome outcome_of(const std::vector<Race>& races, bool check);

/// Puts the winners into the table for these library versions. Other tables and other problems stay.
void record_winners(const std::vector<Race>& races, const std::map<std::string, std::string>& libraries,
                    Tuning& tuning);

/// `format` is "table", "markdown" or "csv".
std::string races_table(const std::vector<Race>& races, bool check, OutputFormat format, bool colour);
/// Every candidate's time and fate.
std::string races_json(const std::vector<Race>& races);

}  // namespace opgate::tune
