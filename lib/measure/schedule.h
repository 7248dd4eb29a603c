// Which case is visited when. The first pass measures all. Later ones, each in fresh processes, confirm the
// suspects and spend what is left of the budget on the close cases.
#pragma once

#include "judge/speed.h"
#include "measure/runner.h"
#include "measure/state.h"

namespace opgate::measure {

struct Entry {
  Runner head;
  std::optional<Runner> base;
  const CaseResult* stored = nullptr;  ///< in the baseline
  bool apart = false;                  ///< the sides cannot take turns, and each has its own referee
  bool measured = false;
  int visits = 0;
};

/// Fills in the entries' results. Throws Interrupted.
void run_passes(Session::State& state, std::vector<Entry>& entries, const judge::SpeedContext& context);

}  // namespace opgate::measure
