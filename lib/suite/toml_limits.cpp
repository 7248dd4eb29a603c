#include "suite/toml_limits.h"

#include <algorithm>

#include "support/error.h"
#include "support/limits.h"

namespace opgate::suite {
namespace {

/// The place of the last character of the string that opens at `start`.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const bool triple = text.substr(start).starts_with(std::string(3, quote));
  const std::string closing(triple ? 3 : 1, quote);
  for (std::size_t at = start + closing.size(); at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (text.substr(at).starts_with(closing)) {
      // A long string may end in quotes of its own.
      return triple ? std::min(text.find_first_not_of(quote, at), text.size()) - 1 : at;
    }
  }
  return text.size();
}

}  // namespace

void check_toml_limits(std::string_view text, std::string_view file) {
  if (std::ssize(text) > limits::suite_bytes)
    fail("{} is larger than {} MiB, the limit for a suite.", file, limits::suite_bytes >> 20);
  int parts = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') at = end_of_string(text, at);
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (c == '=' || c == ',' || c == '\n') parts = 1;
    if (c == '.' && ++parts > limits::nesting) {
      fail("{}:{}: this key is nested deeper than {}, the limit.", file,
           std::count(text.begin(), text.begin() + at, '\n') + 1, limits::nesting);
    }
  }
}

}  // namespace opgate::suite
