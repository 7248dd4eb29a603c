#include "support/json.h"

#include <algorithm>
#include <array>
#include <istream>

#include "support/error.h"
#include "support/limits.h"

namespace opgate {
namespace {

#if NLOHMANN_JSON_VERSION_MINOR < 12
using TreeBuilder = nlohmann::detail::json_sax_dom_parser<Json>;
#else
using TreeBuilder = nlohmann::detail::json_sax_dom_parser<Json, nlohmann::detail::input_stream_adapter>;
#endif

/// The library's own builder of values, which stops at our limits: nesting costs stack, and keys cost
/// quadratic time in an ordered object. The parser's callback would do, but is quadratic on long lists.
/// It is the parser's input too, so that it knows the line.
class LimitedBuilder : public TreeBuilder, public std::streambuf {
 public:
  LimitedBuilder(Json& value, std::string_view text, std::string_view name)
      : TreeBuilder(value), name_(name) {
    char* start = const_cast<char*>(text.data());
    setg(start, start, start + text.size());
  }

  bool start_object(std::size_t size) { return enter() && TreeBuilder::start_object(size); }
  bool start_array(std::size_t size) { return enter() && TreeBuilder::start_array(size); }
  bool end_object() { return --depth_ >= 0 && TreeBuilder::end_object(); }
  bool end_array() { return --depth_ >= 0 && TreeBuilder::end_array(); }
  bool key(std::string& text) {
    if (++keys_[depth_] > limits::keys_in_object)
      fail("{}:{}: a JSON object has more keys than the limit of {}.", name_, line(), limits::keys_in_object);
    return TreeBuilder::key(text);
  }

 private:
  bool enter() {
    if (++depth_ > limits::nesting)
      fail("{}:{}: the JSON is nested deeper than the limit of {} levels.", name_, line(), limits::nesting);
    keys_[depth_] = 0;
    return true;
  }
  [[nodiscard]] std::ptrdiff_t line() const { return std::count(eback(), gptr(), '\n') + 1; }

  std::string_view name_;
  int depth_ = 0;
  std::array<int, limits::nesting + 1> keys_{};  ///< so far, of the open object at each depth
};

bool holds_only_numbers(const Json& value) {
  return value.is_number() ||
         (value.is_array() && std::all_of(value.begin(), value.end(), holds_only_numbers));
}

void append_line_start(int depth, std::string& text) {
  text.append("\n").append(static_cast<std::size_t>(depth) * 2, ' ');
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
    if (value.is_object()) text += json_string(item.key()) + ": ";
    append_json(*item, depth + 1, text);
  }
  start_line(depth);
  text += value.is_object() ? '}' : ']';
}

}  // namespace

Json parse_json(std::string_view text, std::string_view name) {
  Json value;
  LimitedBuilder builder(value, text, name);
  try {
    Json::sax_parse(std::istream(&builder), &builder);
    return value;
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
    text += json_string(field.key()) + ": ";
    append_json(*field, 1, text);
    text += ',';
  }
  append_line_start(1, text);
  text += json_string(list_key) + ": ";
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

std::string json_string(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(text, is_plain) ? '"' + std::string(text) + '"' : compact_json(text);
}

std::string text_at(const Json& json, const std::string& pointer) {
  const Json::json_pointer path(pointer);
  if (!json.contains(path)) return {};
  const Json& value = json.at(path);
  if (value.is_string()) return value.get<std::string>();
  return value.is_number_integer() ? std::to_string(value.get<std::int64_t>()) : "";
}

}  // namespace opgate
