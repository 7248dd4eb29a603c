// Opening the SQLite index. For lib/history alone: the library's header is slow to compile.
//
// The index uses a rollback journal, not a write-ahead log, which would fail on the network file systems of
// clusters and in read-only folders.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <optional>

#include "support/files.h"

namespace opgate::history {

/// False also for an empty file without results, as mktemp makes one.
bool index_exists(const fs::path& db);
/// Opens an index and brings it up to this version. An Error where it is newer, foreign or cut short.
SQLite::Database open_index(const fs::path& db);
/// Makes an empty index at a path that nobody else uses, in place of whatever a killed process left there.
SQLite::Database create_index(const fs::path& path);
/// Looks at the file's first bytes alone, so it works on a damaged one too.
void refuse_newer_index(const fs::path& db);

[[noreturn]] void explain_failure(const fs::path& db, const SQLite::Exception& failure);

/// Runs `work`, and turns SQLite's failures into Errors that name the file and the remedy.
template <class Work>
auto explain_failures(const fs::path& db, Work work) {
  try {
    return work();
  } catch (const SQLite::Exception& failure) {
    explain_failure(db, failure);
  }
}

/// Readies a statement for another execution, with these values.
template <class... Values>
SQLite::Statement& with(SQLite::Statement& statement, const Values&... values) {
  statement.reset();
  statement.clearBindings();
  int position = 0;
  [[maybe_unused]] const auto bind = [&](const auto& value) {
    ++position;
    if constexpr (requires { value.has_value(); }) {
      if (value) statement.bind(position, *value);
    } else {
      statement.bind(position, value);
    }
  };
  (bind(values), ...);
  return statement;
}

inline std::optional<double> optional_number(const SQLite::Column& column) {
  return column.isNull() ? std::nullopt : std::optional(column.getDouble());
}

}  // namespace opgate::history
