// `audit --slack`: limits on error that are far looser than the baselines need, or nearly used up.
#pragma once

#include "audit/case_list.h"

namespace opgate::audit {

enum class Fit { loose, passes_zeros, nearly_used_up };
constexpr auto names_of(Fit) {
  return std::to_array<std::string_view>({"loose", "passes-zeros", "nearly-used-up"});
}

/// One limit, beside the error that it has to allow.
struct Headroom {
  Fit fit = Fit::loose;
  std::string case_id;
  std::string metric;  ///< rel_l2 or scaled, or a test's comparison
  double limit = 0;
  double error = 0;  ///< the largest on record, over all devices, outputs and probes
  std::optional<double> suggested;
  std::string file;
  int line = 0;
  std::string arguments;  ///< for a test's comparison: the tolerance to paste

  /// The line for the case's table; empty where there is nothing to tighten.
  [[nodiscard]] std::string paste() const;
};

struct HeadroomReport {
  std::vector<Headroom> limits;  ///< the nearly used up first, and then the loosest
  std::vector<std::string> notes;
};

/// Holds each limit against the errors on record. An Error where no baseline has a case that passes the
/// filters.
HeadroomReport find_misfit_limits(const Snapshot& snapshot, const Catalog& catalog,
                                  const std::vector<std::string>& filters,
                                  std::optional<DeviceKind> only_device);

}  // namespace opgate::audit
