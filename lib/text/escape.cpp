#include "text/escape.h"

#include <utf8proc.h>

#include <algorithm>

#include "support/environment.h"
#include "support/text.h"

namespace opgate {
namespace {

struct Character {
  utf8proc_int32_t code = 0;
  std::size_t bytes = 1;
};

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// The first character. A byte that starts no valid one reads as NUL.
Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{code, static_cast<std::size_t>(bytes)} : Character{};
}

bool is_shown(utf8proc_int32_t code) {
  const bool control = (code < 0x20 && code != '\n') || (code >= 0x7F && code < 0xA0);
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return !control && !reorders && code != 0xFFFE && code != 0xFFFF;
}

/// GitHub Actions and Azure Pipelines obey "##[" and "##vso[" anywhere in a line, and the first obeys "::" at
/// a line's start.
std::string without_log_commands(std::string text) {
  text = replace_all(replace_all(std::move(text), "##[", "## ["), "##vso[", "## vso[");
  for (std::size_t at = text.find("::"); at != std::string::npos; at = text.find("::", at + 2)) {
    // The runner trims Unicode blanks too, so only visible ASCII counts as something before it.
    std::size_t start = at;
    while (start > 0 && (text[start - 1] == ' ' || static_cast<unsigned char>(text[start - 1]) >= 0x80))
      --start;
    if (start == 0 || text[start - 1] == '\n') text[at] = '?';
  }
  return text;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
}

bool is_harmless_at(std::string_view word, std::size_t i) {
  const char c = word[i];
  const char before = i > 0 ? word[i - 1] : ' ';
  const char after = i + 1 < word.size() ? word[i + 1] : ' ';
  const bool ends_word = std::string_view(" ,;:)").find(after) != std::string_view::npos;
  switch (c) {
    case '.':  // not in a host's name
      return ends_word || after == '.' || (is_digit(before) && is_digit(after));
    case ':':  // not in an address or an emoji
      return after == ' ' && i > 0;
    case '%':  // not a GitLab milestone
      return is_digit(before) && (ends_word || after == '.');
    case '-':  // not a ticket such as GH-12
      return !(is_letter(before) && is_digit(after)) || (before == 'e' && i > 1 && is_digit(word[i - 2]));
    case '/':  // not a GitLab quick action or a path on the forge
      return is_letter(before) && is_letter(after);
    default:
      return is_letter(c) || is_digit(c) || std::string_view(",;'\"()+?").find(c) != std::string_view::npos;
  }
}

bool is_harmless(std::string_view word) {
  constexpr std::size_t shortest_commit = 7;
  std::size_t hexadecimal = 0;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const bool digit = std::string_view("0123456789abcdefABCDEF").find(word[i]) != std::string_view::npos;
    hexadecimal = digit ? hexadecimal + 1 : 0;
    if (hexadecimal >= shortest_commit || !is_harmless_at(word, i)) return false;
  }
  return true;
}

bool starts_a_list(std::string_view word) {
  return word.find_first_not_of("+-") == std::string_view::npos ||
         (word.find_first_not_of("0123456789") == word.size() - 1 &&
          (word.back() == '.' || word.back() == ')'));
}

std::string fence_for(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string fence(least, '`');
  return fence;
}

}  // namespace

std::string plain_lines(std::string_view text) {
  const std::string redacted = redact_secrets(std::string(text));
  std::string shown;
  for (std::string_view rest = redacted; !rest.empty();) {
    const Character next = first_character(rest);
    if (is_shown(next.code)) {
      shown += rest.substr(0, next.bytes);
    } else if (!rest.starts_with("\r\n")) {
      shown += next.code == '\t' ? ' ' : '?';
    }
    rest.remove_prefix(next.bytes);
  }
  return without_log_commands(std::move(shown));
}

std::string plain(std::string_view text) {
  return replace_all(plain_lines(text), "\n", " ");
}

std::string clip(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  // Half a secret would no longer be recognised.
  std::string whole = redact_secrets(std::string(text));
  if (whole.size() <= most) return whole;
  constexpr std::string_view ellipsis = "…";
  if (most < ellipsis.size()) return {};
  std::size_t kept = most - ellipsis.size();
  while (kept > 0 && continues_character(whole[kept])) --kept;
  return whole.substr(0, kept).append(ellipsis);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character next = first_character(text);
    // plain() puts one space or question mark in the place of a character that it does not show.
    width += is_shown(next.code) && next.code != '\n' ? utf8proc_charwidth(next.code) : 1;
    text.remove_prefix(next.bytes);
  }
  return width;
}

std::string markdown_text(std::string_view text) {
  std::vector<std::string> parts;
  std::vector<std::string> code;
  const auto end_code = [&] {
    if (code.empty()) return;
    const std::string joined = join(code, " ");
    const bool ends_a_clause =
        joined.size() > 1 && std::string_view(".,;:").find(joined.back()) != std::string::npos;
    const std::size_t kept = joined.size() - (ends_a_clause ? 1 : 0);
    parts.push_back(markdown_code(joined.substr(0, kept)) + joined.substr(kept));
    code.clear();
  };
  for (const std::string& word : split(plain(text), ' ')) {
    if (word.empty()) continue;
    if (is_harmless(word) && !(parts.empty() && starts_a_list(word))) {
      end_code();
      parts.push_back(word);
    } else {
      code.push_back(word);
    }
  }
  end_code();
  return join(parts, " ");
}

std::string markdown_code(std::string_view text) {
  // Forges disagree on how a bar is escaped in a table, so it becomes a character that only looks like one.
  const std::string code(trim(replace_all(plain(text), "|", "∣")));
  if (code.empty()) return {};
  const std::string fence = fence_for(code, 1);
  const char* gap = fence.size() > 1 || code.ends_with('\\') ? " " : "";
  return fence + gap + code + gap + fence;
}

std::string markdown_block(std::string_view text, std::string_view language) {
  // GitLab looks for quick actions with a pattern of its own, which knows less of fences than its renderer.
  const std::string lines = replace_all("\n" + std::string(trim(plain_lines(text))), "\n/", "\n /");
  const std::string fence = fence_for(lines, 3);
  return fence + std::string(language) + lines + "\n" + fence + "\n";
}

std::string xml_text(std::string_view text) {
  std::string safe = replace_all(plain_lines(text), "&", "&amp;");
  safe = replace_all(replace_all(std::move(safe), "<", "&lt;"), ">", "&gt;");
  return replace_all(replace_all(std::move(safe), "\"", "&quot;"), "'", "&#39;");
}

std::string csv_field(std::string_view text) {
  std::string field = plain(text);
  const std::string_view start = trim(field).substr(0, 1);
  if (start.find_first_of("=+-@") == 0 && !parse_share(field)) field.insert(0, "'");
  // Some spreadsheets split at semicolons.
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return '"' + replace_all(std::move(field), "\"", "\"\"") + '"';
}

}  // namespace opgate
