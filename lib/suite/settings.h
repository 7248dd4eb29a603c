// The keys that [defaults], [[rule]] and [[case]] share.
#pragma once

#include "suite/toml_tree.h"

namespace opgate::suite {

/// One key with its value. A case's settings are applied in order, so the last of a key wins.
struct Setting {
  std::string_view key;  ///< such as "tolerance.rel_l2"
  Value value;
  int line = 0;
  void (*apply)(Case&, const Value&) = nullptr;
};

/// The settings of `table`. A key that is neither a setting nor one of `own_keys` is an Error.
std::vector<Setting> read_settings(const Node& table, std::vector<std::string> own_keys);

}  // namespace opgate::suite
