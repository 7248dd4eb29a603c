#include "support/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/text.h"

namespace opgate {

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = variable(name); value && !trim(*value).empty()) return std::string(trim(*value));
  }
  return std::nullopt;
}

Variables all_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

bool is_secret_name(std::string_view name) {
  if (name == "CI_REPOSITORY_URL") return true;  // GitLab puts the job's token into it
  const std::vector<std::string> words = split(lowercase(name), '_');
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return word == "token" || word == "secret" || word == "password" || word == "webhook" || word == "jwt";
  });
}

Variables variables_without_secrets() {
  Variables variables = all_variables();
  std::erase_if(variables, [](const auto& entry) { return is_secret_name(entry.first); });
  return variables;
}

std::string redact_secrets(std::string text) {
  // Short values and numbers are settings, such as "true" or a count of tokens. Blanking them would garble
  // ids.
  constexpr std::size_t shortest_secret = 6;
  static const std::vector<std::string> secrets = [] {
    std::vector<std::string> values;
    for (const auto& [name, value] : all_variables()) {
      if (is_secret_name(name) && trim(value).size() >= shortest_secret && !parse_integer(value)) {
        values.emplace_back(trim(value));
      }
    }
    std::sort(values.begin(), values.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
    return values;
  }();
  for (const std::string& secret : secrets) text = replace_all(std::move(text), secret, "***");
  return text;
}

}  // namespace opgate
