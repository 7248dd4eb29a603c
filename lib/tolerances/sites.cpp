#include "tolerances/sites.h"

#include <algorithm>

#include "support/digest.h"
#include "support/text.h"

namespace opgate::tolerances {
namespace {

bool is_named_argument(Tokens argument) {
  return argument.size() > 2 && argument[0].kind == Token::Kind::name && argument[1].is("=");
}

bool is_error_name(const Token& token) {
  const std::vector<std::string> words =
      token.kind == Token::Kind::name ? words_in_name(token.spelling) : std::vector<std::string>();
  return std::ranges::any_of(words, [](const std::string& word) {
    return word == "err" || word == "error" || word == "diff" || word == "abs" || word == "fabs" ||
           word == "mse";
  });
}

bool asserts_truth(Tokens statement) {
  constexpr std::string_view names[] = {"assert", "assertTrue",  "EXPECT_TRUE",   "ASSERT_TRUE", "REQUIRE",
                                        "CHECK",  "BOOST_CHECK", "BOOST_REQUIRE", "BOOST_TEST"};
  const bool method = statement.size() > 2 && statement[0].is("self");
  return std::ranges::any_of(names, [&](auto name) { return statement[method ? 2 : 0].is(name); });
}

/// Finds the sites of one statement.
class StatementScan {
 public:
  StatementScan(Tokens tokens, const Patterns& patterns, const Constants& constants)
      : tokens_(tokens), patterns_(patterns), constants_(constants), taken_(tokens.size()) {}

  std::vector<Site> run() {
    scan_tuple_assignment();
    scan_asserted_bound();
    int depth = 0;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      depth += (token.opens() ? 1 : 0) - (token.closes() ? 1 : 0);
      if (token.kind == Token::Kind::name && is(at + 1, "(")) scan_call(at);
      if (!taken_[at] && (token.kind == Token::Kind::name || token.kind == Token::Kind::text))
        scan_name(at, depth);
    }
    const std::string statement = sites_.empty() ? "" : signature();
    for (Site& site : sites_) site.statement = statement;
    return std::move(sites_);
  }

  [[nodiscard]] std::string signature() const {
    std::string words;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (!taken_[at] && !token.is(",") && !token.opens() && !token.closes())
        words.append(token.spelling) += ' ';
    }
    constexpr std::size_t longest_kept = 200;
    return words.size() > longest_kept ? sha256(words) : words;
  }

 private:
  [[nodiscard]] bool is(std::size_t at, std::string_view sign) const {
    return at < tokens_.size() && tokens_[at].is(sign);
  }

  void take(Tokens part) { std::fill_n(taken_.begin() + (part.data() - tokens_.data()), part.size(), true); }

  void add(std::string_view name, Looser looser, Tokens expression, Site::Form form = Site::Form::argument) {
    const auto names_tolerance = [&](const Token& token) {
      return token.kind == Token::Kind::name && patterns_.of_name(token.spelling);
    };
    std::string alias;
    if (std::ranges::any_of(expression, names_tolerance)) {
      for (const Token& token : expression) alias += token.spelling;
    }
    const std::vector<Amount> amounts = amounts_in(expression, constants_);
    for (const Amount& amount : amounts)
      sites_.push_back({.form = form,
                        .name = std::string(name),
                        .looser = looser,
                        .amount = amount,
                        .alias = alias,
                        .one_of_several = amounts.size() > 1});
    take(expression);
  }

  void scan_call(std::size_t at) {
    if (tokens_[at].is("parametrize")) scan_parameters(arguments_at(tokens_, at + 1));
    const std::vector<ToleranceArgument> known = patterns_.of_call(tokens_[at].spelling);
    if (known.empty() || (at > 0 && tokens_[at - 1].is("def"))) return;
    taken_[at] = true;  // so that one assertion can stand in for another
    const std::vector<Tokens> arguments = arguments_at(tokens_, at + 1);
    for (const ToleranceArgument& wanted : known) scan_argument(wanted, arguments, tokens_[at].line);
  }

  void scan_argument(const ToleranceArgument& wanted, const std::vector<Tokens>& arguments, int line) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Tokens argument = arguments[i];
      const bool named = is_named_argument(argument);
      if (!argument.empty() && argument.front().is("**")) return;  // anything may be passed that way
      if (named ? !argument.front().is(wanted.name) : static_cast<int>(i) + 1 != wanted.position) continue;
      add(wanted.name, wanted.looser, argument.subspan(named ? 2 : 0));
      take(argument);
      return;
    }
    if (wanted.fallback) {
      sites_.push_back({wanted.exact ? Site::Form::exact : Site::Form::fallback,
                        wanted.name,
                        wanted.looser,
                        {*wanted.fallback, "", line}});
    }
  }

  /// pytest's parametrize("dtype, atol", [(f32, 1e-5), (f16, 1e-2)]). Each row's other values are its unit.
  void scan_parameters(const std::vector<Tokens>& arguments) {
    if (arguments.size() < 2) return;
    std::vector<std::string> names;
    for (const Token& token : arguments[0]) {
      if (token.kind != Token::Kind::text) continue;
      for (const std::string& name : split(token.spelling, ',')) names.emplace_back(trim(name));
    }
    for (Tokens row : items_in(arguments[1])) {
      if (row.size() > 3 && row[2].is("param")) row = row.subspan(3);
      const std::size_t first = sites_.size();
      const std::string rest = scan_row(names, names.size() == 1 ? std::vector{row} : items_in(row));
      for (std::size_t i = first; i < sites_.size(); ++i) sites_[i].amount.unit += rest;
    }
    if (!sites_.empty()) take(arguments[1]);
  }

  /// Adds the values whose names are tolerances, and gives the spelling of the others.
  std::string scan_row(const std::vector<std::string>& names, const std::vector<Tokens>& values,
                       Site::Form form = Site::Form::argument) {
    std::string rest;
    for (std::size_t i = 0; i < std::min(names.size(), values.size()); ++i) {
      if (const std::optional<Looser> looser = patterns_.of_name(names[i])) {
        add(names[i], *looser, values[i], form);
      } else {
        for (const Token& token : values[i]) rest += token.spelling;
      }
    }
    return rest;
  }

  /// rtol, atol = 1e-3, 1e-5
  void scan_tuple_assignment() {
    std::vector<std::string> names;
    std::size_t at = 0;
    for (; at < tokens_.size() && tokens_[at].kind == Token::Kind::name; at += 2) {
      names.emplace_back(tokens_[at].spelling);
      if (!is(at + 1, ",")) break;
    }
    if (names.size() < 2 || !is(at + 1, "=")) return;
    const Tokens right = tokens_.subspan(at + 2);
    if (const std::vector<Tokens> values = items_in(right); values.size() == names.size()) {
      scan_row(names, values, Site::Form::assignment);
    } else if (const std::optional<Looser> looser = patterns_.of_name(names.back())) {
      add(join(names, ", "), *looser, right);
    }
  }

  /// assert error < 1e-5, and EXPECT_LT(error, 1e-5)
  void scan_asserted_bound() {
    for (std::size_t at = 0; at + 1 < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      Tokens measured;
      Tokens bound;
      if ((token.is("<") || token.is("<=")) && asserts_truth(tokens_)) {
        measured = tokens_.first(at);
        bound = expression_at(tokens_, at + 1);
      } else if (is(at + 1, "(") &&
                 (token.spelling.starts_with("assertLess") || glob_match("??????_L?", token.spelling))) {
        const std::vector<Tokens> arguments = arguments_at(tokens_, at + 1);
        if (arguments.size() >= 2) std::tie(measured, bound) = std::pair(arguments[0], arguments[1]);
      } else {
        continue;
      }
      if (std::ranges::any_of(measured, is_error_name)) add("error bound", Looser::up, bound);
      return;
    }
  }

  /// Where the value of the name at `at` starts: after `=`, `:`, an annotation, `#define` or a brace.
  [[nodiscard]] std::optional<std::size_t> start_of_value(std::size_t at) const {
    if (at == 2 && is(0, "#") && is(1, "define")) return at + 1;
    if (is(at + 1, "]")) ++at;
    if (is(at + 1, "=") || is(at + 1, ":=")) return at + 2;
    if (is(at + 1, "{")) return at + 1;
    if (!is(at + 1, ":")) return std::nullopt;
    const Tokens annotation = expression_at(tokens_, at + 2);
    const auto equals = std::ranges::find_if(annotation, [](const Token& t) { return t.is("="); });
    return at + 2 +
           (equals == annotation.end() ? 0 : static_cast<std::size_t>(equals - annotation.begin()) + 1);
  }

  void scan_name(std::size_t at, int depth) {
    const Token& token = tokens_[at];
    const std::optional<std::size_t> start = start_of_value(at);
    const bool scales = is(at + 1, "*=");
    if ((!start && !scales) || token.spelling.find(' ') != std::string_view::npos) return;
    const std::optional<Looser> looser = patterns_.of_name(token.spelling);
    if (!looser) return;
    const Tokens value = expression_at(tokens_, start.value_or(at + 2));
    const std::size_t first = sites_.size();
    add(token.spelling, *looser, value,
        depth == 0 && evaluate(value, constants_) ? Site::Form::assignment : Site::Form::argument);
    take(tokens_.subspan(at, static_cast<std::size_t>(value.data() - &token)));
    if (scales && first < sites_.size())
      sites_[first].amount.value *= constants_.find(token.spelling).value_or(1);
  }

  Tokens tokens_;
  const Patterns& patterns_;
  const Constants& constants_;
  std::vector<bool> taken_;  ///< the tokens that spell a tolerance
  std::vector<Site> sites_;
};

}  // namespace

SourceScan scan_source(const std::string& file, std::string_view source, const Patterns& patterns) {
  const Syntax syntax = syntax_of(file);
  const std::vector<Token> tokens = tokenize(source, syntax);
  const std::vector<Statement> statements = statements_of(tokens, syntax);
  Constants constants(statements);
  SourceScan scan;
  for (const Statement& statement : statements) {
    constants.enter(statement.scope);
    StatementScan one(statement.tokens, patterns, constants);
    std::vector<Site> sites = one.run();
    const bool calls = statement.tokens.back().is(")") && !statement.tokens.front().is("def");
    const bool plain = std::ranges::all_of(sites, [](const Site& site) {
      return site.form == Site::Form::fallback || site.form == Site::Form::exact;
    });
    if (plain && (calls || asserts_truth(statement.tokens)))
      scan.plain_calls.emplace(statement.scope, one.signature());
    for (Site& site : sites) {
      site.file = file;
      site.scope = statement.scope;
      scan.sites.push_back(std::move(site));
    }
    constants.note(statement.tokens);
  }
  return scan;
}

}  // namespace opgate::tolerances
