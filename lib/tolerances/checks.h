// What each function of a file checks, and what keeps it from running.
#pragma once

#include "tolerances/source.h"

namespace opgate::tolerances {

struct Line {
  std::string text;  ///< without layout, numbers and messages
  int line = 0;
  std::string_view as_written;  ///< its first line
  int conditions = 0;           ///< how many `if`, `#if` and handlers that swallow a failure it lies under
  int loops = 0;                ///< how many it lies in
  int clauses = 1;              ///< that must all hold
  int alternatives = 0;         ///< how many `or` it has
  std::string_view bare_call;   ///< the function, where the statement only calls it
  std::vector<std::string> waivers;  ///< such as equal_nan=True
};

struct Skip {
  std::string what;       ///< such as "skipif" or "GTEST_SKIP"
  std::string condition;  ///< empty where it has none
  std::string row;        ///< of a table, where it is that row's alone
  int line = 0;
  std::string flags;  ///< what the file assigns to the names in the condition
  bool in_loop = false;
};

struct Table {
  std::vector<std::string> rows;  ///< without their numbers under 1; empty where they are not written out
  int line = 0;
  bool is_open = false;  ///< of a loop: it also goes through a list that is not written out
};

/// Values that tests run on, other than the rows of a table that is written out.
struct ValueList {
  std::size_t count = 0;
  int filters = 0;  ///< slices, and conditions of comprehensions
  int line = 0;
};

/// A function, a class, or the rest of a file.
struct Checks {
  const ParsedSource* source = nullptr;
  std::string name;
  int line = 0;
  bool is_test = false;
  /// Of a test that no runner collects: the name by which other code could run it.
  std::string uncollected_name;
  int failing_exits = 0;  ///< such as `return 1` under a condition
  int branches = 0;
  std::map<std::string, ValueList> lists;
  std::vector<Line> assertions;  ///< calls of other tests count too
  std::vector<Tokens> statements;
  std::set<const Token*> guards;  ///< the first token of each `if` that a check or a failure lies under
  std::map<std::string_view, int> overridden;  ///< parameters whose values it replaces, with the line
  int rerun_line = 0;                          ///< of a mark that runs it again when it fails
  std::vector<Skip> skips;
  std::map<std::string, Table> tables;    ///< by their columns
  std::map<std::string, Table> sweeps;    ///< the lists that its loops go through, by their variable
  std::multiset<std::string> equalities;  ///< the operands of each `==`
  std::multimap<std::string, int>
      near_equalities;               ///< those of each call such as almost_equal, with its line
  std::set<std::string_view> words;  ///< the names in it
  std::multiset<std::string_view> calls;
  int loops = 0;

  /// Whether its assertions check results, and do not merely guard its arguments.
  [[nodiscard]] bool is_for_checking() const;
  /// Whether one of its tables has this column.
  [[nodiscard]] bool has_parameter(std::string_view column) const;
};

/// By Statement::scope.
std::map<std::string, Checks> checks_in(const ParsedSource& source);

}  // namespace opgate::tolerances
