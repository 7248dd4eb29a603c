// The layout of the index. The views are released interface; the tables below them are not.
#pragma once

#include <cstdint>
#include <span>

namespace opgate::history {

/// SQLite's application_id: "opgt".
inline constexpr std::int32_t application_id = 0x6f706774;

/// Script i takes a database from version i to version i + 1, so a new database runs them all and an old one
/// those that it lacks. A released script never changes: add another.
std::span<const char* const> migrations();
/// The script that makes what users query. It runs after every migration.
const char* views();

}  // namespace opgate::history
