#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace opgate::publish {

/// An http or https address, as libcurl reads it.
struct Url {
  std::string origin;  ///< scheme, host and port: all of a secret address that may be shown
  std::string path;
  std::string query;
  bool has_credentials = false;

  static std::optional<Url> parse(const std::string& text);
  /// `source` is the flag or variable that gave it. The text may be a secret, so no Error repeats it.
  static Url require(const std::string& text, std::string_view source);
};

/// Percent-encodes all but letters, digits, "-._~" and `kept`.
std::string percent_encode(std::string_view text, std::string_view kept = {});

/// The next page that a Link header names, or nothing. The answer is always on the host of `current`.
std::optional<std::string> next_page(const std::string& current, std::string_view link_header);

}  // namespace opgate::publish
