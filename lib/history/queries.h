// Questions to the index that are answered in rows.
#pragma once

#include <variant>

#include "history/entry.h"
#include "support/files.h"

namespace opgate::history {

using Field = std::variant<std::monostate, std::int64_t, double, std::string>;

struct Rows {
  std::vector<std::string> columns;
  std::vector<std::vector<Field>> rows;
};

/// An empty member lets every run through. Dates are as format_moment writes them.
struct RunFilter {
  std::string branch;  ///< a glob
  std::string device;  ///< a kind, or part of a model's slug
  std::string since;
  std::string until;
  std::string verdict;  ///< or "none"
  std::string commit;   ///< the start of one
  std::int64_t limit = -1;
};

/// Rows of the view `runs` with a count of failing findings, the latest first.
Rows list_runs(const fs::path& db, const RunFilter& filter);

/// `name` is "latest", or the start of a run's id or of its commit, for that commit's latest run.
Entry load_run(const fs::path& db, const std::string& name);

/// One statement, which can change nothing and open no other file.
Rows run_sql(const fs::path& db, const std::string& sql);

}  // namespace opgate::history
