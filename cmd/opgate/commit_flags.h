// The flags of the commands that measure past commits.
#pragma once

#include "bisect/request.h"
#include "measure_flags.h"

namespace opgate::cli {

struct CommitFlags {
  MeasureFlags measure;
  std::optional<std::string> harness_from;

  void add(const Command& command, SharedFlags& shared);
  [[nodiscard]] bisect::Request request(const SharedFlags& shared, std::string_view purpose) const;
};

}  // namespace opgate::cli
