// Sentences for the messages of findings.
#pragma once

#include <string>
#include <string_view>

#include "text/units.h"

namespace opgate::judge {

using namespace prose;

/// With a full stop at its end.
std::string as_sentence(std::string_view text);
/// "Statement: cause." or, without a cause, "Statement."
std::string with_cause(std::string_view statement, std::string_view cause);
void append_sentence(std::string& text, std::string_view sentence);

}  // namespace opgate::judge
