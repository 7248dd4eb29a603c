#include "support/json.h"

#include <algorithm>

#include "support/error.h"
#include "support/limits.h"

namespace opgate {
namespace {

/// Nesting costs stack, and keys cost quadratic time in an ordered object, so both are counted before
/// parsing.
void refuse_json_over_limits(std::string_view text, std::string_view name) {
  std::vector<int> keys;
  int line = 1;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n') ++line;
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[') {
      keys.push_back(0);
      if (keys.size() > limits::nesting) {
        fail("{}:{}: the JSON is nested deeper than the limit of {} levels.", name, line, limits::nesting);
      }
    } else if ((c == '}' || c == ']') && !keys.empty()) {
      keys.pop_back();
    } else if (c == ':' && !keys.empty() && ++keys.back() > limits::keys_in_object) {
      fail("{}:{}: a JSON object has more keys than the limit of {}.", name, line, limits::keys_in_object);
    }
  }
}

bool holds_only_numbers(const Json& value) {
  return value.is_number() ||
         (value.is_array() && std::all_of(value.begin(), value.end(), holds_only_numbers));
}

void append_line_start(int depth, std::string& text) {
  text.append("\n").append(static_cast<std::size_t>(depth) * 2, ' ');
}

/// Few keys need an escape, and the library's writer is slow to set up.
void append_key(std::string_view key, std::string& text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(key.begin(), key.end(), is_plain)) {
    text.append("\"").append(key).append("\": ");
  } else {
    text.append(compact_json(key)).append(": ");
  }
}

void append_json(const Json& value, int depth, std::string& text) {
  if (!value.is_structured() || value.empty() || holds_only_numbers(value)) {
    text += compact_json(value);
    return;
  }
  constexpr std::size_t most_on_a_line = 4;
  const bool one_line =
      depth > 0 && value.size() <= most_on_a_line &&
      std::all_of(value.begin(), value.end(), [](const Json& item) {
        return item.is_primitive() && (!item.is_string() || item.get_ref<const std::string&>().size() < 30);
      });
  const auto start_line = [&](int level) {
    if (!one_line) append_line_start(level, text);
  };
  text += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) text += one_line ? ", " : ",";
    start_line(depth + 1);
    if (value.is_object()) append_key(item.key(), text);
    append_json(*item, depth + 1, text);
  }
  start_line(depth);
  text += value.is_object() ? '}' : ']';
}

}  // namespace

Json parse_json(std::string_view text, std::string_view name) {
  refuse_json_over_limits(text, name);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    constexpr std::size_t longest_quote = 300;
    const std::string_view what = error.what();
    fail("{}: not valid JSON, or cut short: {}", name, what.substr(what.find("] ") + 2, longest_quote));
  }
}

std::string pretty_json(const Json& value) {
  std::string text;
  append_json(value, 0, text);
  text += '\n';
  return text;
}

std::string pretty_json(const Json& object, std::string_view list_key, std::size_t items,
                        const std::function<Json(std::size_t)>& item) {
  std::string text = "{";
  for (auto field = object.begin(); field != object.end(); ++field) {
    append_line_start(1, text);
    append_key(field.key(), text);
    append_json(*field, 1, text);
    text += ',';
  }
  append_line_start(1, text);
  append_key(list_key, text);
  text += '[';
  for (std::size_t i = 0; i < items; ++i) {
    if (i > 0) text += ',';
    append_line_start(2, text);
    append_json(item(i), 2, text);
  }
  if (items > 0) append_line_start(1, text);
  text += "]\n}\n";
  return text;
}

std::string compact_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace opgate
