// JSON text in and out. The library's header is slow to compile: include this only at the edges.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace opgate {

using Json = nlohmann::ordered_json;

/// Parses within the stated limits. An Error gives `name`, the line and the column.
Json parse_json(std::string_view text, std::string_view name);

/// Indented so that a diff reads well: what holds nothing but numbers, or is short and flat, takes one line.
/// Bytes that are not UTF-8 are replaced.
std::string pretty_json(const Json& value);
/// The same for an object that ends in a long list. Each item is made when its turn comes, so that the whole
/// is never in memory but as text.
std::string pretty_json(const Json& object, std::string_view list_key, std::size_t items,
                        const std::function<Json(std::size_t)>& item);
std::string compact_json(const Json& value);
/// Text in quotes. It is quicker than compact_json where nothing needs an escape, as in keys, ids and dates.
std::string json_string(std::string_view text);

/// The string or whole number at a pointer such as "/head/sha", as text; empty where there is neither.
std::string text_at(const Json& json, const std::string& pointer);

}  // namespace opgate
