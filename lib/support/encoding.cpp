#include "support/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <optional>

#include "support/error.h"

namespace opgate {
namespace {

std::optional<std::string> convert_to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) fail_errno(fmt::format("cannot convert from {}", encoding));
  std::string text(bytes.size() * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  const bool converted = iconv(converter, &in, &in_left, &out, &out_left) != static_cast<std::size_t>(-1);
  iconv_close(converter);
  if (!converted) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

/// Every format that opgate reads starts with an ASCII character, whose zero byte gives UTF-16 away.
/// ICU's and uchardet's detectors cannot stand in: both take some valid UTF-8 for a one-byte encoding.
const char* wide_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

void unify_line_endings(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes, std::string_view name) {
  std::optional<std::string> text;
  if (const char* encoding = wide_encoding(bytes)) {
    text = convert_to_utf8(std::move(bytes), encoding);
  } else if (std::none_of(bytes.begin(), bytes.end(), [](char c) { return (c & 0x80) != 0; })) {
    text = std::move(bytes);
  } else {
    text = convert_to_utf8(bytes, "UTF-8");
    if (!text) text = convert_to_utf8(std::move(bytes), "WINDOWS-1252");
  }
  if (!text || text->find('\0') != std::string::npos) {
    fail("{}: not a text file, or one that is damaged or cut short. Save it as UTF-8.", name);
  }
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  unify_line_endings(*text);
  return std::move(*text);
}

}  // namespace opgate
