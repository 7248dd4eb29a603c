// Figures and sentences for the messages of findings.
#pragma once

#include <string>
#include <string_view>

namespace opgate::judge {

/// Three digits: "0.5", "1620", "2.61e-4".
std::string figure(double value);
/// "1600 times"
std::string multiple(double ratio);
/// 0.025 gives "2.5%" and "+2.5%".
std::string percent(double share);
std::string signed_percent(double share);
std::string duration(double nanoseconds);
std::string mebibytes(double bytes);

/// With a full stop at its end.
std::string as_sentence(std::string_view text);
/// "Statement: cause." or, without a cause, "Statement."
std::string with_cause(std::string_view statement, std::string_view cause);
void append_sentence(std::string& text, std::string_view sentence);

}  // namespace opgate::judge
