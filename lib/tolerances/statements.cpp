// Where statements end, and which function each lies in.
#include <algorithm>

#include "tolerances/tokens.h"

namespace opgate::tolerances {
namespace {

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

bool starts_line(Tokens tokens, std::size_t at) {
  return tokens[at].line != tokens[at - 1].line && tokens[at].column != Token::continues;
}

/// A brace after `=` or a variable's name opens a list of values instead.
bool opens_block(Tokens statement) {
  if (statement.empty() || statement.back().is(")")) return true;
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(statement, [&](const Token& token) { return is_one_of(token, words); });
  };
  return !has({"=", ":=", "return"}) && has({")", "namespace", "struct", "class", "enum", "extern", "else",
                                             "do", "try", "mod", "impl", "if", "for"});
}

/// Go and JavaScript need no semicolon: a line that ends in a value, before one that starts with a name.
bool line_ends_statement(Tokens tokens, std::size_t start, std::size_t at, Syntax syntax) {
  if (at == start || !starts_line(tokens, at)) return false;
  if (syntax == Syntax::hash || tokens[start].is("#") || tokens[at].is("#")) return true;
  return tokens[at - 1].kind == Token::Kind::number && tokens[at].kind == Token::Kind::name;
}

class Scopes {
 public:
  /// Of a statement in a language with braces, which `end` ended.
  void follow_brace(Tokens statement, const Token& end) {
    if (end.is("}") && !open_.empty()) open_.pop_back();
    if (!end.is("{")) return;
    std::string name;
    if (!statement.empty() && !is_one_of(statement.front(), {"if", "else", "for", "while", "switch", "do",
                                                             "try", "catch", "namespace"})) {
      for (const Token& token : statement.first(std::min(statement.size(), most_words)))
        name += token.spelling;
    }
    open_.emplace_back(0, std::move(name));
  }

  void follow_indent(Tokens statement) {
    const int column = statement.front().column;
    while (!open_.empty() && open_.back().first >= column) open_.pop_back();
    if (statement.front().is("async")) statement = statement.subspan(1);
    if (statement.size() > 1 && is_one_of(statement.front(), {"def", "class", "function"}))
      open_.emplace_back(column, statement[1].spelling);
  }

  [[nodiscard]] std::string current() const {
    std::string scope;
    for (std::size_t i = 0; i < std::min(open_.size(), most_words); ++i) {
      if (!open_[i].second.empty()) scope += " " + open_[i].second;
    }
    return scope;
  }

 private:
  static constexpr std::size_t most_words = 16;
  std::vector<std::pair<int, std::string>> open_;  ///< with the column of its header
};

/// A decorator belongs to the function under it.
void give_decorators_their_scope(std::vector<Statement>& statements) {
  for (std::size_t i = statements.size(); i > 1; --i) {
    if (statements[i - 2].tokens.front().is("@")) statements[i - 2].scope = statements[i - 1].scope;
  }
}

}  // namespace

std::vector<Statement> statements_of(Tokens tokens, Syntax syntax) {
  std::vector<Statement> statements;
  Scopes scopes;
  std::size_t start = 0;
  const auto end_before = [&](std::size_t end) {
    const Tokens statement = tokens.subspan(start, end - start);
    start = end;
    if (statement.empty()) return statement;
    if (syntax == Syntax::hash) scopes.follow_indent(statement);
    statements.push_back({statement, scopes.current()});
    return statement;
  };
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (depth == 0 && line_ends_statement(tokens, start, at, syntax)) end_before(at);
    const bool brace = syntax == Syntax::braces && depth == 0 &&
                       (token.is("}") || (token.is("{") && opens_block(tokens.subspan(start, at - start))));
    if (brace || (depth == 0 && token.is(";"))) {
      scopes.follow_brace(end_before(at), token);
      start = at + 1;
    } else {
      depth = std::max(0, depth + (token.opens() ? 1 : 0) - (token.closes() ? 1 : 0));
    }
  }
  end_before(tokens.size());
  give_decorators_their_scope(statements);
  return statements;
}

}  // namespace opgate::tolerances
