#include "audit/source_constants.h"

#include <algorithm>

#include "audit/source_values.h"

namespace opgate::audit {
namespace {

/// The name and the value of `TYPE NAME = VALUE`, `NAME: TYPE = VALUE` or `#define NAME VALUE`.
std::optional<std::pair<std::string_view, Tokens>> assignment_in(Tokens tokens) {
  if (tokens.size() > 3 && tokens[0].is("#") && tokens[1].is("define"))
    return std::pair(tokens[2].spelling, tokens.subspan(3));
  const auto equals = std::find_if(tokens.begin(), tokens.end(), [](const Token& token) {
    return token.is("=") || token.is(":=") || token.is(",") || token.opens();
  });
  if (equals == tokens.begin() || equals == tokens.end() || !equals->spelling.ends_with('='))
    return std::nullopt;
  return std::pair((tokens[1].is(":") ? tokens[0] : *(equals - 1)).spelling,
                   Tokens(equals + 1, tokens.end()));
}

}  // namespace

Constants::Constants(const std::vector<Statement>& statements) {
  for (const Statement& statement : statements) {
    if (statement.scope.empty()) note(statement.tokens);
  }
  std::swap(of_file_, of_scope_);
}

void Constants::enter(const std::string& scope) {
  if (scope == scope_) return;
  of_scope_.clear();
  scope_ = scope;
}

void Constants::note(Tokens statement) {
  const auto assignment = assignment_in(statement);
  if (!assignment) return;
  const std::optional<Amount> amount = evaluate(assignment->second, *this);
  of_scope_[assignment->first] = amount && amount->unit.empty() ? std::optional(amount->value) : std::nullopt;
}

std::optional<double> Constants::find(std::string_view name) const {
  for (const Values* values : {&of_scope_, &of_file_}) {
    if (const auto found = values->find(name); found != values->end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace opgate::audit
