#include "judge/wording.h"

#include <fmt/format.h>

#include "support/text.h"

namespace opgate::judge {

std::string as_sentence(std::string_view text) {
  std::string sentence(trim(text));
  if (!sentence.empty() && sentence.find_last_of(".!?") != sentence.size() - 1) sentence += '.';
  return sentence;
}

std::string with_cause(std::string_view statement, std::string_view cause) {
  return as_sentence(trim(cause).empty() ? std::string(statement)
                                         : fmt::format("{}: {}", statement, trim(cause)));
}

void append_sentence(std::string& text, std::string_view sentence) {
  if (!text.empty() && !sentence.empty()) text += ' ';
  text += sentence;
}

}  // namespace opgate::judge
