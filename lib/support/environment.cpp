#include "support/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/text.h"

namespace opgate {
namespace {

/// Keeps the longest first, since one secret may hold another.
void add_if_secret(std::vector<std::string>& secrets, std::string_view name, std::string_view value) {
  // Short values and numbers are settings, such as "true" or a count of tokens. Blanking them would garble
  // ids.
  constexpr std::size_t shortest_secret = 6;
  if (!is_secret_name(name) || trim(value).size() < shortest_secret || parse_integer(value)) return;
  secrets.emplace_back(trim(value));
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
  for (const std::string& secret : known_secrets()) text = replace_all(std::move(text), secret, "***");
  return text;
}

void note_child_variable(std::string_view name, std::string_view value) {
  add_if_secret(known_secrets(), name, value);
}

}  // namespace opgate
