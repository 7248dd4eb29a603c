// Notices what else is going on on the device.
#pragma once

#include "measure/elapsed.h"
#include "sources/providers/worker_group.h"

namespace opgate::sources {

class DeviceMonitor {
 public:
  /// What disturbed the samples just taken, of which the share `delayed` had to wait; empty where nothing
  /// did. The card is asked about twice a second, and whenever a sample or a verdict is `suspect`.
  std::string disturbance(WorkerGroup& group, double delayed, bool suspect);
  /// Adds the clocks, and all disturbances so far.
  void describe(Environment& environment) const;

 private:
  std::optional<Elapsed> since_survey_;
  protocol::Conditions conditions_;
  std::map<std::string, double> highest_clocks_;
  std::vector<std::string> seen_;
};

/// The processes on the card that are not the group's, as "python3 (pid 123)".
std::vector<std::string> other_processes(WorkerGroup& group, const protocol::Conditions& conditions);

}  // namespace opgate::sources
