// The [[case]], [[rule]] and [defaults] tables as written, before they meet the providers' catalog.
#pragma once

#include "suite/settings.h"

namespace opgate::suite {

/// A word of the suite with its line, for errors that show only against the catalog.
struct Word {
  std::string text;
  int line = 0;
};

/// One parameter with the values that it takes.
struct Axis {
  Word name;
  std::vector<Value> values;
};
/// Stands for the product of its axes.
using Grid = std::vector<Axis>;

struct CaseTable {
  std::vector<Word> ops;
  std::vector<Word> impls;
  std::vector<Word> dtypes;
  std::vector<Word> inputs;
  std::vector<Timing> timings{Timing::cold};
  std::vector<Grid> shapes;
  std::vector<Grid> options;
  std::optional<DeviceKind> device;
  std::vector<std::string> tags;
  std::vector<Setting> settings;
  int line = 0;

  [[nodiscard]] bool is_for(DeviceKind kind) const { return !device || *device == kind; }
};

struct RuleTable {
  std::vector<std::string> cases;  ///< globs
  std::vector<Setting> settings;
};

struct CaseTables {
  std::vector<Setting> defaults;
  std::vector<RuleTable> rules;
  std::vector<CaseTable> cases;

  /// All that bears on one case, weakest first.
  [[nodiscard]] std::vector<const Setting*> settings_for(const CaseTable& table, std::string_view id) const;
};

CaseTables read_case_tables(const Node& root);

}  // namespace opgate::suite
