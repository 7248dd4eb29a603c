// The flags that the commands on the history share.
#pragma once

#include "history/trend.h"
#include "shared_flags.h"

namespace opgate::cli {

/// --device, which here may also name a model.
struct PastDevice {
  std::optional<std::string> text;

  void add(const Command& command);
  /// A kind or part of a model's slug; empty for every device.
  [[nodiscard]] std::string choice() const;
};

/// Which series `trend` and `report` look at.
struct SeriesFlags {
  SharedFlags shared;
  PastDevice device;
  std::optional<std::string> branch;
  std::optional<std::string> since;

  void add(const Command& command);
  [[nodiscard]] history::TrendQuery query(history::TrendMetric metric) const;
};

}  // namespace opgate::cli
