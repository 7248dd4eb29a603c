// The groups of workers of one or two checkouts. One group has processes at a time.
#pragma once

#include "measure/benchmark.h"
#include "sources/providers/device_monitor.h"
#include "sources/providers/worker_group.h"

namespace opgate::sources {

class WorkerPool {
 public:
  /// Starts the workers, since they alone know the device and the operators. `base` may be null.
  WorkerPool(const Checkout& head, const Checkout* base, Target target);

  /// False without a base, and where the card allows one process alone.
  [[nodiscard]] bool can_pair() const { return pair_.has_value(); }
  /// The group that was started for this side, and its worker, which knows the side's catalog and
  /// environment.
  WorkerGroup& first_group(Side side) { return pair_ ? *pair_ : *alone_[side]; }
  Worker& first_worker(Side side) { return first_group(side).side(pair_ && side == Side::head ? 1 : 0); }
  /// The pair, or the group of this side alone. The other groups are stopped.
  WorkerGroup& use(bool paired, Side side);
  /// Waits until the device is free of all of them.
  void stop() { stop_all_but(nullptr); }
  void kill();

  Unavailable unavailable = Unavailable::from_environment();
  DeviceMonitor monitor;

 private:
  std::vector<WorkerGroup*> groups();
  void stop_all_but(const WorkerGroup* kept);

  std::optional<WorkerGroup> pair_;
  BySide<std::optional<WorkerGroup>> alone_;
};

}  // namespace opgate::sources
