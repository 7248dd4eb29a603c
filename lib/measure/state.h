// What a session keeps between its steps.
#pragma once

#include "measure/crew.h"
#include "measure/elapsed.h"
#include "measure/session.h"
#include "measure/watch.h"
#include "support/interrupt.h"

namespace opgate::measure {

struct Session::State {
  DeferInterrupts deferred;  ///< so that no worker is left to die on its own
  Checkout head;
  std::optional<Checkout> base;
  Options options;
  Elapsed elapsed;
  Refusals refusals = Refusals::from_environment();
  Watch watch;
  std::vector<std::string> notes;  ///< for every result
  std::unique_ptr<Crew> pair;      ///< null without a base, or where the card allows one process alone
  std::unique_ptr<Crew> head_alone;
  std::unique_ptr<Crew> base_alone;

  /// The member that was started first for each side, and so knows its catalog and environment.
  [[nodiscard]] Member& head_member() const { return pair ? pair->side(1) : head_alone->side(0); }
  [[nodiscard]] Member& base_member() const { return pair ? pair->side(0) : base_alone->side(0); }
  /// Kills every crew but this one, which may be null.
  void stop_all_but(const Crew* kept) const;
};

}  // namespace opgate::measure
