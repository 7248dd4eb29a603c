// A [[tests]] table, or what --pytest and --compare say.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace opgate::suite {

struct TestTable {
  std::string arguments;             ///< pytest's, as a shell would split them
  std::vector<std::string> compare;  ///< helpers that are not found by their names
  std::map<std::string, std::string> variables;
  std::vector<std::string> tags;
  double timeout_s = 600;  ///< for one test, which may compile and tune its kernels
  int line = 0;
};

}  // namespace opgate::suite
