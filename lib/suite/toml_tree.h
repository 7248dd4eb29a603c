// A TOML file as a plain tree, in the order of its text and with the line of every value.
#pragma once

#include <string_view>

#include "model/case.h"

namespace opgate::suite {

struct Node {
  enum class Kind { value, list, table };
  Kind kind = Kind::value;
  std::string key;  ///< in its table; the items of a list share the list's
  std::string_view file;
  int line = 0;
  Value value;
  std::vector<Node> children;
};

/// `file` is for errors, and must outlive the tree.
Node parse_toml(std::string_view text, std::string_view file);

}  // namespace opgate::suite
