// One case on one crew: its tensors are staged, and each side is set up on them.
#pragma once

#include <functional>

#include "measure/crew.h"
#include "measure/runner.h"

namespace opgate::measure {

/// The crew's referee, which is the base's, cannot judge this case: it lacks the operator, has other tensors
/// for it, or fails on it. Each side must then be measured with its own.
struct RefereeUnfit : std::exception {};

/// Measuring leniency runs an operator's comparison some forty times.
constexpr Patience for_leniency(Patience for_one) {
  return {40 * for_one.seconds, for_one.key};
}

/// A runner at work.
struct Seat {
  Runner* runner = nullptr;
  std::size_t index = 0;  ///< in the crew
  protocol::Description description;
  std::string provider;
  bool python = false;
  bool used = false;  ///< its process has had a request for this case
  bool set_up = false;
  std::int64_t calls = 0;    ///< since set-up
  double call_ns = 0;        ///< the wall time of its quickest call
  std::uint64_t digest = 0;  ///< of its outputs on the present inputs, as the referee checked them
};

class Visit {
 public:
  /// `runners` has an entry for each of the crew's sides, and null for one that sits this case out.
  Visit(Crew& crew, const std::vector<Runner*>& runners);

  /// Places the tensors. False where no runner is left.
  bool stage();
  void prepare(const protocol::Trial& trial);
  /// Sets the side up, makes its first call, and has the outputs checked.
  std::optional<protocol::Inspection> set_up_and_inspect(Seat& seat);
  std::optional<protocol::Inspection> call_and_inspect(Seat& seat, const protocol::CallOnce& call);
  /// Has what the last call left behind checked. The faults are not charged to anyone.
  protocol::Inspection inspect(const Seat& seat, const protocol::Inspect& request);
  std::map<std::string, Leniency> leniencies(const Seat& seat);
  void dump(Seat& seat, const protocol::Trial& trial, const fs::path& folder);
  std::vector<std::string> candidates(Seat& seat);
  /// Tears the sides down.
  void leave();

  /// Runs `step`. Where the side's worker fails, that ends the runner, and false comes back.
  bool attempt(Seat& seat, const std::function<void(WorkerProcess&)>& step);
  /// The time limit for this many calls.
  [[nodiscard]] static Patience patience(const Seat& seat, int calls);

  /// Those whose runner is still running.
  [[nodiscard]] std::vector<Seat*> seats();
  [[nodiscard]] Crew& crew() const { return crew_; }
  [[nodiscard]] const protocol::Staging& staging() const { return staging_; }
  /// The referee's.
  [[nodiscard]] const protocol::Description& description() const { return description_; }

 private:
  void describe_sides();
  bool reserve();
  protocol::Inspection note_call(Seat& seat, const protocol::Called& called, protocol::Poison poison);
  /// Runs `step` on the seat's referee or, for null, on every referee.
  void officiate(const Seat* seat, const std::function<void(WorkerProcess&, Patience)>& step);

  Crew& crew_;
  std::vector<Seat> seats_;
  protocol::Staging staging_;
  protocol::Description description_;
  bool prepared_ = false;
};

/// Ends a visit whose referee has failed. The runners have been told why.
struct VisitOver : std::exception {};

}  // namespace opgate::measure
