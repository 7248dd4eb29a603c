#include "random/settings.h"

#include <sstream>

namespace faults {

Settings::Settings(const std::string& line) {
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) throw std::invalid_argument("'" + word + "' is not name=value");
    values_[word.substr(0, equals)] = word.substr(equals + 1);
  }
}

}  // namespace faults
