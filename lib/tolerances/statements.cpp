// Where statements end, and which function each lies in.
#include <algorithm>

#include "tolerances/tokens.h"

namespace opgate::tolerances {
namespace {

bool starts_line(Tokens tokens, std::size_t at) {
  return tokens[at].line != tokens[at - 1].line && tokens[at].column != Token::continues;
}

/// A brace after `=` or a variable's name opens a list of values instead.
bool opens_block(Tokens statement) {
  if (statement.empty() || statement.back().is(")")) return true;
  return !has_one_of(statement, {"=", ":=", "return"}) &&
         has_one_of(statement, {")", "namespace", "struct", "class", "enum", "extern", "else", "do", "try",
                                "mod", "impl", "if", "for", "case", "default"});
}

/// Go and JavaScript need no semicolon: a line that ends in a value, before one that starts with a name.
bool line_ends_statement(Tokens tokens, std::size_t start, std::size_t at, Syntax syntax) {
  if (at == start) return false;
  // In Python, a body may follow its header on one line.
  if (syntax == Syntax::hash && tokens[at - 1].is(":") &&
      is_one_of(tokens[start], {"def", "for", "while", "with"}))
    return true;
  if (!starts_line(tokens, at)) return false;
  if (syntax == Syntax::hash || tokens[start].is("#") || tokens[at].is("#")) return true;
  return tokens[at - 1].kind == Token::Kind::number && tokens[at].kind == Token::Kind::name;
}

class Scopes {
 public:
  /// Of a statement in a language with braces, which `end` ended. True where it is a header.
  bool follow_brace(Tokens statement, const Token& end) {
    if (end.is("}") && !open_.empty()) open_.pop_back();
    if (!end.is("{")) return false;
    Scope& scope = open_.emplace_back();
    if (statement.empty() ||
        is_one_of(statement.front(), {"if", "else", "for", "while", "switch", "do", "try", "catch",
                                      "namespace", "extern", "case", "default"}))
      return false;
    const auto bracket = std::ranges::find_if(statement, [](const Token& token) { return token.is("("); });
    if (bracket != statement.end() && bracket != statement.begin()) {
      scope.function = (bracket - 1)->spelling;
      scope.is_virtual = statement.front().is("virtual");
      // A macro such as TEST is told apart by its arguments, and a function keeps its name when they change.
      const bool is_macro = bracket == statement.begin() + 1 && scope.function != owner();
      scope.name =
          is_macro ? spelling_of(statement.first(std::min(statement.size(), most_words))) : scope.function;
    } else {
      const auto key = std::ranges::find_if(
          statement, [](const Token& token) { return is_one_of(token, {"struct", "class", "mod", "impl"}); });
      if (statement.end() - key > 1) scope.name = scope.owner = (key + 1)->spelling;
    }
    return !scope.name.empty();
  }

  bool follow_indent(Tokens statement) {
    const int column = statement.front().column;
    while (!open_.empty() && open_.back().column >= column) open_.pop_back();
    if (statement.front().is("async")) statement = statement.subspan(1);
    if (statement.size() < 2 || !is_one_of(statement.front(), {"def", "class", "function"})) return false;
    Scope& scope = open_.emplace_back(Scope{column, std::string(statement[1].spelling)});
    (statement.front().is("class") ? scope.owner : scope.function) = statement[1].spelling;
    return true;
  }

  [[nodiscard]] Statement place(Tokens tokens, bool is_header) const {
    Statement statement{.tokens = tokens, .owner = owner(), .is_header = is_header};
    for (const Scope& scope : outermost()) {
      if (!scope.name.empty()) statement.scope += " " + scope.name;
      if (scope.function.empty()) continue;
      statement.function = scope.function;
      statement.is_virtual = scope.is_virtual;
    }
    return statement;
  }

 private:
  struct Scope {
    int column = 0;  ///< of its header
    std::string name;
    std::string_view function;
    std::string_view owner;
    bool is_virtual = false;
  };

  [[nodiscard]] std::span<const Scope> outermost() const {
    return std::span(open_).first(std::min(open_.size(), most_words));
  }

  [[nodiscard]] std::string_view owner() const {
    std::string_view name;
    for (const Scope& scope : outermost()) name = scope.owner.empty() ? name : scope.owner;
    return name;
  }

  static constexpr std::size_t most_words = 16;
  std::vector<Scope> open_;
};

/// A decorator belongs to the function under it.
void give_decorators_their_scope(std::vector<Statement>& statements) {
  for (std::size_t i = statements.size(); i > 1; --i) {
    Statement& above = statements[i - 2];
    const bool is_attribute = above.tokens.size() > 1 && above.tokens[0].is("#") && above.tokens[1].is("[");
    if (!above.tokens.front().is("@") && !is_attribute) continue;
    above.scope = statements[i - 1].scope;
    above.function = statements[i - 1].function;
  }
}

}  // namespace

std::vector<Statement> statements_of(Tokens tokens, Syntax syntax) {
  std::vector<Statement> statements;
  Scopes scopes;
  std::size_t start = 0;
  const auto end_before = [&](std::size_t end, const Token& ending = {}) {
    const Tokens statement = tokens.subspan(start, end - start);
    start = end;
    const bool is_header = syntax == Syntax::hash ? !statement.empty() && scopes.follow_indent(statement)
                                                  : ending.is("{") && scopes.follow_brace(statement, ending);
    if (!statement.empty()) statements.push_back(scopes.place(statement, is_header));
    if (ending.is("}")) scopes.follow_brace(statement, ending);
  };
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (depth == 0 && line_ends_statement(tokens, start, at, syntax)) end_before(at);
    const bool brace = syntax == Syntax::braces && depth == 0 &&
                       (token.is("}") || (token.is("{") && opens_block(tokens.subspan(start, at - start))));
    if (brace || (depth == 0 && token.is(";"))) {
      end_before(at, token);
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
