// Turns result files into rows of the index.
#pragma once

#include "history/archive.h"
#include "history/index.h"

namespace opgate::history {

/// Works in one transaction: nothing counts until commit().
class Indexer {
 public:
  explicit Indexer(SQLite::Database& index);

  [[nodiscard]] bool has_run(const std::string& id);
  /// A second file of a known run, as two machines may write it, adds no rows.
  void add(const Entry& entry, const std::string& file);
  /// Adds the files that the index lacks, and notes those that cannot be read.
  void catch_up(const Archive& archive);
  void commit() { transaction_.commit(); }

 private:
  std::int64_t add_run(const Entry& entry, const std::string& file);
  void add_point(std::int64_t run, const std::string& device, const std::string& timer,
                 const CaseResult& measured);

  /// A table that holds each row once.
  struct Distinct {
    SQLite::Statement find;
    SQLite::Statement insert;
  };
  template <class... Values>
  std::int64_t key_of(Distinct& table, const Values&... values);

  SQLite::Database& index_;
  SQLite::Transaction transaction_;
  Distinct facts_;
  Distinct errors_;
  Distinct series_;
  SQLite::Statement insert_point_;
};

}  // namespace opgate::history
