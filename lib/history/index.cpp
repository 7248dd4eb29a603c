#include "history/index.h"

#include <sqlite3.h>

#include <fstream>

#include "history/archive.h"
#include "history/schema.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::history {
namespace {

constexpr int busy_timeout_ms = 120'000;

[[noreturn]] void report_damage(const fs::path& db, std::string_view symptom) {
  fail("the history {} is damaged ({}). Its result files can restore it: opgate history rebuild --db {}",
       display_path(db), symptom, shell_quote(display_path(db)));
}

int version_of(SQLite::Database& index) {
  return index.execAndGet("PRAGMA user_version").getInt();
}

void migrate(SQLite::Database& index) {
  SQLite::Transaction transaction(index, SQLite::TransactionBehavior::IMMEDIATE);
  for (const char* script : migrations().subspan(static_cast<std::size_t>(version_of(index))))
    index.exec(script);
  index.exec(views());
  index.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id,
                         migrations().size()));
  transaction.commit();
}

void check_whole(SQLite::Database& index, const fs::path& db) {
  const SQLite::Transaction no_writer_meanwhile(index);
  const std::int64_t pages = index.execAndGet("PRAGMA page_count").getInt64();
  // SQLite itself reads a last page that is cut as if it ended in zeros.
  if (std::cmp_less(fs::file_size(db), pages * index.execAndGet("PRAGMA page_size").getInt64()) || pages == 0)
    report_damage(db, "it is cut short");
  if (index.execAndGet("PRAGMA application_id").getInt() == application_id && version_of(index) > 0) return;
  if (fs::exists(Archive(db).folder())) report_damage(db, "it is not marked as opgate's");
  fail("{} is not a history of opgate's. Name another file with --db.", display_path(db));
}

}  // namespace

bool index_exists(const fs::path& db) {
  if (!fs::exists(db)) return false;
  if (!fs::is_regular_file(db))
    fail("{} is not a file. --db takes the path of a database file.", display_path(db));
  return fs::file_size(db) > 0 || !Archive(db).run_files().empty();
}

void refuse_newer_index(const fs::path& db) {
  constexpr std::size_t version_offset = 60;
  constexpr std::size_t application_offset = 68;
  std::array<char, application_offset + 4> header{};
  std::ifstream(db, std::ios::binary).read(header.data(), header.size());
  const auto big_endian_at = [&](std::size_t offset) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < 4; ++i) value = value << 8U | static_cast<unsigned char>(header[offset + i]);
    return value;
  };
  const std::size_t version = big_endian_at(version_offset);
  if (big_endian_at(application_offset) == application_id && version > migrations().size()) {
    fail(
        "the history {} has version {}, and opgate {} reads versions up to {}. "
        "Upgrade opgate; the file is untouched.",
        display_path(db), version, opgate_version(), migrations().size());
  }
}

SQLite::Database open_index(const fs::path& db) {
  refuse_newer_index(db);
  // Readers too ask to write, to roll back what a killed writer left. A read-only file opens all the same.
  SQLite::Database index(fs::absolute(db).string(), SQLite::OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                         busy_timeout_ms);
  check_whole(index, db);
  if (std::cmp_less(version_of(index), migrations().size())) migrate(index);
  return index;
}

SQLite::Database create_index(const fs::path& path) {
  fs::remove(path);
  fs::remove(fs::path(path).concat("-journal"));
  SQLite::Database index(fs::absolute(path).string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  migrate(index);
  return index;
}

void explain_failure(const fs::path& db, const SQLite::Exception& failure) {
  const std::string name = display_path(db);
  switch (failure.getErrorCode()) {
    case SQLITE_NOTADB:
      if (!fs::exists(Archive(db).folder())) fail("{} is not a database. Name another file with --db.", name);
      [[fallthrough]];
    case SQLITE_CORRUPT:
      report_damage(db, failure.what());
    case SQLITE_FULL:
    case SQLITE_IOERR:
      fail("cannot use the history {}: {}. Earlier runs are safe; see that the disk has room.", name,
           failure.what());
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      fail("cannot use the history {}: {}. Make it and its folder writable, or name another with --db.", name,
           failure.what());
    case SQLITE_BUSY:
      fail("the history {} stays locked by another program. End that program, and try again.", name);
    default:
      fail("cannot use the history {}: {}. Try: opgate history rebuild", name, failure.what());
  }
}

}  // namespace opgate::history
