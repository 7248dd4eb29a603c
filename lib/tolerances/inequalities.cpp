#include "tolerances/inequalities.h"

#include "tolerances/sites.h"

namespace opgate::tolerances {
namespace {

/// Whether the bracket at `open` is given to one of the functions, as in all(x) or (x).all().
bool is_reduced_by(Tokens statement, std::size_t open, std::initializer_list<std::string_view> functions) {
  const std::size_t after = open + statement[open].reach + 1;
  return is_one_of(statement[open - 1], functions) ||
         (after + 1 < statement.size() && statement[after].is(".") &&
          is_one_of(statement[after + 1], functions));
}

}  // namespace

Role role_of_comparison(Tokens statement, std::size_t at) {
  if (!asserts_truth(statement)) return Role::other;
  std::size_t start = statement[0].is("self") ? 3 : 1;
  if (start < at && statement[start].is("(") &&
      (!statement[0].is("assert") || start + statement[start].reach + 1 >= statement.size() ||
       statement[start + statement[start].reach + 1].is(",")))
    ++start;
  bool is_negated = false;
  std::vector<std::size_t> brackets;
  for (std::size_t i = start; i < at; ++i) {
    if (statement[i].opens() && i + statement[i].reach > at) {
      brackets.push_back(i);
    } else if (statement[i].opens()) {
      i += statement[i].reach;
    } else if (brackets.empty() && is_one_of(statement[i], {"not", "!", "and", "or"})) {
      is_negated = is_one_of(statement[i], {"not", "!"});
    }
  }
  if (brackets.empty()) return is_negated ? Role::must_fail : Role::must_hold;
  if (brackets.size() > 1 || !statement[brackets[0]].is("(")) return Role::other;
  if (is_reduced_by(statement, brackets[0], {is_negated ? "any" : "all"}))
    return is_negated ? Role::must_fail : Role::must_hold;
  const bool counts = is_reduced_by(statement, brackets[0], {"sum", "mean", "float", "count_nonzero"});
  return counts && statement[at].spelling.starts_with('>') ? Role::counts_misses : Role::other;
}

Tokens lone_number_before(Tokens statement, std::size_t at) {
  if (at < 2 || statement[at - 1].kind != Token::Kind::number) return {};
  const std::size_t length = at > 2 && statement[at - 2].is("-") ? 2 : 1;
  return is_one_of(statement[at - length - 1], {"assert", "and", "("})
             ? statement.subspan(at - length, length)
             : Tokens();
}

}  // namespace opgate::tolerances
