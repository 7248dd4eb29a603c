// The places in a source file at which a tolerance is set.
#pragma once

#include <cmath>
#include <set>

#include "tolerances/patterns.h"
#include "tolerances/source.h"
#include "tolerances/values.h"

namespace opgate::tolerances {

struct Site {
  /// `fallback` is the default of a known assertion, and `exact` the zero of one that demands equality.
  /// `returned` is what a function such as max_error returns.
  enum class Form { argument, assignment, returned, fallback, exact };
  Form form = Form::argument;
  std::string name;
  Looser looser = Looser::up;
  Amount amount;
  std::string file;
  std::string scope;
  std::string statement;         ///< without its tolerances, layout and punctuation
  std::string alias;             ///< the tolerances that the value is made from, where it is no plain number
  bool one_of_several = false;   ///< its expression is a conditional, a table or a call, with other numbers
  bool is_guess = false;         ///< a default that depends on the dtype, at its tightest
  std::vector<std::string> row;  ///< in a table: the row's other values
  std::size_t column = 0;        ///< among the row's tolerances, from 1; 0 outside a table
  int alternatives = 0;          ///< how many `or` the condition has under which it holds
  std::string owner;             ///< of a `returned`: the class
  bool is_virtual = false;
  bool scales = false;          ///< as in `atol *= 10`
  bool bounds_unknown = false;  ///< a test's bound on a figure that no name marks as an error

  /// A whole number that bounds an unknown figure is taken for a count or a size.
  [[nodiscard]] bool is_tolerance() const {
    return !bounds_unknown || amount.value != std::floor(amount.value);
  }
};

struct SourceScan {
  std::string file;
  std::set<std::string, std::less<>> classes;
  std::vector<Site> sites;
  /// The scope and statement of each call or assertion.
  std::set<std::pair<std::string, std::string>> calls;
  /// How often each scope gives each name a value, as a parameter or by assigning to it.
  std::map<std::pair<std::string, std::string>, int> bindings;
};

SourceScan scan_source(const ParsedSource& source, const Patterns& patterns,
                       const SharedConstants& shared = {});

/// assert x, EXPECT_TRUE(x) and the like.
bool asserts_truth(Tokens statement);
/// The names of a parametrize's columns, and its rows without `pytest.param`. A list that the file has put in
/// a variable is looked up.
std::pair<std::vector<std::string>, std::vector<Tokens>> table_of(std::vector<Tokens> arguments,
                                                                  const ParsedSource& source);

}  // namespace opgate::tolerances
