// The places in a source file at which a tolerance is set.
#pragma once

#include <set>

#include "tolerances/patterns.h"
#include "tolerances/values.h"

namespace opgate::tolerances {

struct Site {
  /// `fallback` is the default of a known assertion, and `exact` the zero of one that demands equality.
  enum class Form { argument, assignment, fallback, exact };
  Form form = Form::argument;
  std::string name;
  Looser looser = Looser::up;
  Amount amount;
  std::string file;
  std::string scope;
  std::string statement;        ///< without its tolerances, layout and punctuation
  std::string alias;            ///< the tolerances that the value is made from, where it is no plain number
  bool one_of_several = false;  ///< its expression is a conditional, a table or a call, with other numbers
};

struct SourceScan {
  std::vector<Site> sites;
  /// The scope and statement of each call or assertion that is given no tolerance.
  std::set<std::pair<std::string, std::string>> plain_calls;
};

/// Finds the tolerances in one file's text. The ending of `file` decides the syntax.
SourceScan scan_source(const std::string& file, std::string_view source, const Patterns& patterns);

}  // namespace opgate::tolerances
