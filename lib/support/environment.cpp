#include "support/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/secrets.h"
#include "support/text.h"

namespace opgate {
namespace {

/// Keeps the longest first, since one secret may hold another.
void add_if_secret(std::vector<std::string>& secrets, std::string_view name, std::string_view value) {
  // Short values and numbers are settings, such as "true" or a count of tokens. Blanking them would garble
  // ids. A line of a longer value must be longer still, since it may be a mere key of a JSON object.
  constexpr std::size_t shortest_secret = 6;
  constexpr std::size_t shortest_line = 16;
  std::vector<std::string> found = credentials_in(value);
  if (is_secret_name(name) && !parse_integer(value)) found.emplace_back(value);
  for (const std::string& secret : found) {
    if (trim(secret).size() >= shortest_secret) secrets.emplace_back(trim(secret));
    for (const std::string& line : split(secret, '\n')) {
      if (line != secret && trim(line).size() >= shortest_line) secrets.emplace_back(trim(line));
    }
  }
  std::ranges::sort(secrets, std::greater(), &std::string::size);
}

std::vector<std::string>& known_secrets() {
  static std::vector<std::string> secrets = [] {
    std::vector<std::string> values;
    for (const auto& [name, value] : all_variables()) add_if_secret(values, name, value);
    return values;
  }();
  return secrets;
}

}  // namespace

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

Variables variables_without_secrets() {
  Variables variables = all_variables();
  std::erase_if(variables, [](const auto& entry) { return is_secret_name(entry.first); });
  for (auto& [name, value] : variables) {
    for (const std::string& credential : credentials_in(value))
      value = replace_all(std::move(value), credential, "");
  }
  return variables;
}

std::string redact_secrets(std::string text) {
  for (const std::string& secret : known_secrets()) text = replace_all(std::move(text), secret, "***");
  return text;
}

void note_child_variable(std::string_view name, std::string_view value) {
  add_if_secret(known_secrets(), name, value);
}

}  // namespace opgate
