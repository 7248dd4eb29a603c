// Limits on error that are far looser than the baselines need, or nearly used up.
#pragma once

#include "audit/snapshot.h"

namespace opgate::audit {

enum class Fit { loose, nearly_used_up };
constexpr auto names_of(Fit) {
  return std::to_array<std::string_view>({"loose", "nearly-used-up"});
}

struct Slack {
  Fit fit = Fit::loose;
  std::string case_id;
  std::string metric;  ///< rel_l2 or scaled
  double limit = 0;
  double error = 0;  ///< the largest on record, over all devices, outputs and probes
  std::optional<double> suggested;
  std::string file;
  int line = 0;

  /// The line for the case's table; empty where there is nothing to tighten.
  [[nodiscard]] std::string paste() const;
};

struct SlackReport {
  std::vector<Slack> limits;  ///< the nearly used up first, and then the loosest
  std::vector<std::string> notes;
};

/// An Error where no baseline has a case that passes the filters.
SlackReport find_slack(const Snapshot& snapshot, const Catalog& catalog,
                       const std::vector<std::string>& filters, std::optional<DeviceKind> only_device);

}  // namespace opgate::audit
