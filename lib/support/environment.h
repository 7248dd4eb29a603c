// Environment variables, and which of them are secrets.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace opgate {

using Variables = std::map<std::string, std::string>;

/// The variable's value; nothing where it is unset or empty.
std::optional<std::string> variable(const std::string& name);
/// The first of these variables that is set, without the blanks that pasting leaves round it.
std::optional<std::string> first_variable(std::initializer_list<const char*> names);
Variables all_variables();

/// What workers and build commands inherit: every variable but the secrets, and no credentials in the rest.
Variables variables_without_secrets();
/// The text with all that variables_without_secrets withholds blanked out.
std::string redact_secrets(std::string text);
/// Has redact_secrets treat a variable that only a child gets like opgate's own. Call it before threads
/// start.
void note_child_variable(std::string_view name, std::string_view value);

}  // namespace opgate
