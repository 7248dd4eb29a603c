#include "past_flags.h"

#include "suite/suite.h"
#include "support/text.h"

namespace opgate::cli {

void PastDevice::add(const Command& command) {
  command.option("--device", text, "cpu|cuda|MODEL",
                 "Only this kind of device, or models whose name holds this");
}

std::string PastDevice::choice() const {
  const std::string word = lowercase(text.value_or("auto"));
  if (word == "auto") return "";
  return word.starts_with("cuda:") ? "cuda" : device_slug({.model = word});
}

void SeriesFlags::add(const Command& command) {
  shared.add_suite_and_db(command);
  shared.add_filter(command);
  device.add(command);
  command.option("--since", since, "REF|DATE", "Start at this commit or date");
  command.option("--branch", branch, "REF", "The main line (default: the repository's default branch)");
}

history::TrendQuery SeriesFlags::query(history::TrendMetric metric) const {
  const suite::Location location = shared.location();
  history::TrendQuery query{metric, shared.filters, device.choice(), branch, since};
  if (!location.built_in) query.renames = suite::load(location).renamed;
  query.git = Git::find(location.folder);
  return query;
}

}  // namespace opgate::cli
