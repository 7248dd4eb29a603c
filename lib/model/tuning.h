// The choices of `opgate tune`, which the implementation `tuned` runs from. One file a device model.
#pragma once

#include <map>

#include "model/case.h"
#include "support/files.h"

namespace opgate {

struct TuningChoice {
  std::string impl;
  std::string config;                ///< one of its candidates; empty for its own choice
  std::optional<double> time_ns;     ///< when it was chosen
  std::optional<double> default_ns;  ///< of the library's own choice, then
  bool operator==(const TuningChoice&) const = default;
};

/// A choice holds for the library versions that it was made with, and no others.
struct TuningTable {
  std::map<std::string, std::string> libraries;
  std::map<std::string, TuningChoice> choices;  ///< by tuning_key
  bool operator==(const TuningTable&) const = default;
};

struct Tuning {
  std::string device;  ///< the model
  std::vector<TuningTable> tables;
  bool operator==(const Tuning&) const = default;

  [[nodiscard]] const TuningTable* table_for(const std::map<std::string, std::string>& libraries) const;
};

/// The id of the problem's `tuned` case on the default inputs: inputs do not change the choice.
std::string tuning_key(Problem problem);

std::string tuning_text(const Tuning& tuning);
/// Empty where there is no such file.
Tuning load_tuning(const fs::path& path);

}  // namespace opgate
