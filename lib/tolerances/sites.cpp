#include "tolerances/sites.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/digest.h"
#include "support/lists.h"
#include "support/text.h"
#include "tolerances/inequalities.h"

namespace opgate::tolerances {
namespace {

bool is_named_argument(Tokens argument) {
  return argument.size() > 2 && argument[0].kind == Token::Kind::name && argument[1].is("=");
}

/// Which way a bound on this expression loosens.
std::optional<Looser> looser_of_measured(Tokens measured) {
  std::optional<Looser> found;
  for (const Token& token : measured) {
    if (token.kind != Token::Kind::name) continue;
    const std::optional<Looser> looser = looser_of_figure(token.spelling);
    if (looser == Looser::down) return looser;
    if (looser) found = looser;
  }
  return found;
}

/// `atol` of `atol: float = 1e-5` and of `const double atol = 1e-5`.
std::string_view parameter_name(Tokens parameter) {
  const auto end =
      std::ranges::find_if(parameter, [](const Token& token) { return is_one_of(token, {"=", ":"}); });
  return end == parameter.begin() ? "" : (end - 1)->spelling;
}

int count_alternatives(Tokens tokens) {
  return static_cast<int>(
      std::ranges::count_if(tokens, [](const Token& token) { return is_one_of(token, {"or", "|"}); }));
}

Tokens bound_names(const Statement& statement) {
  if (statement.is_header) return statement.tokens;
  const auto end = std::ranges::find_if(
      statement.tokens, [](const Token& token) { return token.opens() || is_one_of(token, {"=", "*="}); });
  return end == statement.tokens.end() || end->opens() ? Tokens() : Tokens(statement.tokens.begin(), end);
}

/// The bounds that are given by a name without a known value, by scope and that name.
using NamedBounds = std::map<std::pair<std::string, std::string>, Site>;

/// Finds the sites of one statement.
class StatementScan {
 public:
  StatementScan(const Statement& statement, const ParsedSource& source, const Patterns& patterns,
                const Constants& constants, const NamedBounds& named_bounds)
      : statement_(statement),
        tokens_(statement.tokens),
        source_(source),
        patterns_(patterns),
        constants_(constants),
        named_bounds_(named_bounds),
        taken_(tokens_.size()) {}

  std::vector<Site> run() {
    scan_tuple_assignment();
    scan_asserted_bound();
    scan_return();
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
      const bool is_label = token.kind == Token::Kind::name && is(at + 1, "=") && at + 2 < tokens_.size() &&
                            tokens_[at + 2].kind == Token::Kind::text;
      if (is_label && at > 0) {
        at += 2;
      } else if (!taken_[at] && !token.is(",") && !token.opens() && !token.closes())
        words.append(token.spelling) += ' ';
    }
    constexpr std::size_t longest_kept = 200;
    return words.size() > longest_kept ? sha256(words) : words;
  }

 private:
  [[nodiscard]] bool is(std::size_t at, std::string_view sign) const {
    return at < tokens_.size() && tokens_[at].is(sign);
  }

  void take(Tokens part) {
    const std::ptrdiff_t start = part.data() - tokens_.data();  // a table may lie in another statement
    if (start >= 0 && start < std::ssize(tokens_)) std::fill_n(taken_.begin() + start, part.size(), true);
  }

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

  /// A project's own assert_close has neither PyTorch's arguments nor its defaults.
  [[nodiscard]] bool is_projects_own(std::size_t at) const {
    const std::size_t first = at - (at > 1 && is(at - 1, ".") ? 2 : 0);
    if (first != at && tokens_[at].spelling.starts_with("assert_"))
      return !is_one_of(tokens_[first], {"testing", "npt", "nt", "tt", "torch", "np", "test_util"});
    const std::string_view name = tokens_[at].spelling;
    return first == at && (source_.functions.contains(name) || source_.own_imports.contains(name));
  }

  void scan_call(std::size_t at) {
    const std::string_view function = tokens_[at].spelling;
    if (function == "parametrize") return scan_parameters(arguments_at(tokens_, at + 1));
    std::vector<ToleranceArgument> known = patterns_.of_call(function);
    if (is_projects_own(at)) std::erase_if(known, [](const ToleranceArgument& one) { return !one.is_users; });
    if (known.empty() || (statement_.is_header && function == statement_.function)) return scan_helper(at);
    taken_[at] = true;  // so that one assertion can stand in for another
    if (at > 1 && is(at - 1, ".") && is(at - 2, ")")) taken_[at - 1] = true;  // and a setting can be chained
    const std::vector<Tokens> arguments = arguments_at(tokens_, at + 1);
    for (const ToleranceArgument& wanted : known) scan_argument(wanted, arguments, tokens_[at].line);
  }

  /// A function of the project's: its arguments by their parameters' names or, where those are not known,
  /// a small number at the end of a comparison's.
  void scan_helper(std::size_t at) {
    const std::string_view function = tokens_[at].spelling;
    const bool compares = is_named_like_comparison(function) && !asserts_truth(tokens_.subspan(at));
    const auto defined = source_.functions.find(function);
    const bool is_defined = defined != source_.functions.end();
    if (!compares && !is_defined) return;
    const bool is_header = statement_.is_header && function == statement_.function;
    const std::vector<Tokens> arguments = arguments_at(tokens_, at + 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      Tokens value = arguments[i];
      std::string_view name;
      if (is_header || is_named_argument(value)) {
        name = parameter_name(value);
        const auto equals = std::ranges::find(value, "=", &Token::spelling);
        if (equals == value.end()) continue;
        value = Tokens(equals + 1, value.end());
      } else if (is_defined && i < defined->second.size()) {
        name = parameter_name(defined->second[i]);
      }
      if (const auto looser = compares ? patterns_.of_helpers_keyword(name) : patterns_.of_name(name)) {
        add(name, *looser, value);
        take(arguments[i]);
      } else if (name.empty() && compares && i >= 2 && is_last_number(arguments, i) &&
                 is_comparison_helper(function)) {
        add(fmt::format("argument {} of {}", i + 1, function), Looser::up, value);
      }
    }
  }

  /// assertEqual(a, b, 0.5) and EXPECT_CALL take other numbers than tolerances.
  static bool is_comparison_helper(std::string_view function) {
    return lowercase(function).find("equal") == std::string::npos && !function.ends_with("_EQ");
  }

  [[nodiscard]] bool is_last_number(const std::vector<Tokens>& arguments, std::size_t index) const {
    const std::optional<Amount> amount = evaluate(arguments[index], constants_);
    const bool is_last = index + 1 == arguments.size() || is_named_argument(arguments[index + 1]);
    return is_last && amount && amount->unit.empty() && amount->value > 0 && amount->value < 1;
  }

  void scan_argument(const ToleranceArgument& wanted, const std::vector<Tokens>& arguments, int line) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Tokens argument = arguments[i];
      const bool named = is_named_argument(argument);
      if (!argument.empty() && argument.front().is("**")) return;  // anything may be passed that way
      const bool in_place =
          wanted.position < 0 ? i + 1 == arguments.size() : static_cast<int>(i) + 1 == wanted.position;
      if (named && !wanted.is_users ? !argument.front().is(wanted.name) : !in_place) continue;
      add(wanted.name, wanted.looser, argument.subspan(named ? 2 : 0));
      take(argument);
      return;
    }
    if (wanted.fallback) {
      sites_.push_back({.form = wanted.exact ? Site::Form::exact : Site::Form::fallback,
                        .name = wanted.name,
                        .looser = wanted.looser,
                        .amount = {*wanted.fallback, "", line},
                        .is_guess = wanted.by_dtype});
    }
  }

  /// pytest's parametrize("dtype, atol", [(f32, 1e-5), (f16, 1e-2)]).
  void scan_parameters(const std::vector<Tokens>& arguments) {
    const auto [names, rows] = table_of(arguments, source_);
    for (const Tokens row : rows) {
      const std::size_t first = sites_.size();
      const std::vector<std::string> rest =
          scan_row(names, names.size() == 1 && !row.front().opens() ? std::vector{row} : items_in(row));
      for (std::size_t i = first; i < sites_.size(); ++i) {
        sites_[i].row = rest;
        sites_[i].column = i - first + 1;
      }
    }
    if (!sites_.empty() && arguments.size() > 1) take(arguments[1]);
  }

  /// Adds the values whose names are tolerances, and gives the spelling of the others.
  std::vector<std::string> scan_row(const std::vector<std::string>& names, const std::vector<Tokens>& values,
                                    Site::Form form = Site::Form::argument) {
    std::vector<std::string> rest;
    for (std::size_t i = 0; i < std::min(names.size(), values.size()); ++i) {
      if (const std::optional<Looser> looser = patterns_.of_name(names[i])) {
        add(names[i], *looser, values[i], form);
      } else if (const auto use = named_bounds_.find({statement_.scope, names[i]});
                 use != named_bounds_.end()) {
        add_bound_as(use->second.looser, values[i], use->second.bounds_unknown);
      } else {
        rest.push_back(spelling_of(values[i]));
      }
    }
    return rest;
  }

  /// In `struct Tolerance<half> { static constexpr float value = 1e-2; }` the class has the telling name.
  [[nodiscard]] std::optional<Looser> looser_of_member(std::string_view name) const {
    if (const std::optional<Looser> own = patterns_.of_name(name)) return own;
    const bool is_member =
        !statement_.is_header && (statement_.function.empty() || name == statement_.function);
    return is_member && !is_named_like_comparison(statement_.owner) &&
                   !contains(words_in_name(statement_.owner), "test")
               ? patterns_.of_name(statement_.owner)
               : std::nullopt;
  }

  void scan_return() {
    const auto word = std::ranges::find_if(tokens_, [](const Token& token) { return token.is("return"); });
    const std::optional<Looser> looser =
        word == tokens_.end() ? std::nullopt : looser_of_member(statement_.function);
    if (!looser) return;
    const Tokens value(word + 1, tokens_.end());
    // One that works an error out, as max_abs_error(a, b) does, has no number to hold.
    const std::optional<Amount> whole = evaluate(value, constants_);
    if (whole && !whole->unit.empty() && whole->value == 1) return;
    const std::size_t first = sites_.size();
    add(statement_.function, *looser, value, Site::Form::returned);
    for (Site& site : std::span(sites_).subspan(first)) {
      site.owner = statement_.owner;
      site.is_virtual = statement_.is_virtual;
    }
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

  /// ok = error < 1e-5
  [[nodiscard]] bool assigns_outcome() const {
    constexpr std::size_t longest_declaration = 4;
    for (std::size_t at = 1; at < std::min(tokens_.size(), longest_declaration); ++at) {
      if (!is(at, "=")) continue;
      const std::vector<std::string> words = words_in_name(tokens_[at - 1].spelling);
      return std::ranges::any_of(std::array{"ok", "pass", "passed", "success", "fail", "failed"},
                                 [&](const char* word) { return contains(words, word); });
    }
    return false;
  }

  /// Where the statement proper starts, after `else` and the heads of loops without braces.
  [[nodiscard]] std::size_t after_heads() const {
    for (std::size_t at = 0;;) {
      const bool is_loop = is_one_of(tokens_[at], {"for", "while"}) && is(at + 1, "(");
      const std::size_t next = is_loop ? at + tokens_[at + 1].reach + 2 : at + 1;
      if ((!is_loop && !is(at, "else")) || next >= tokens_.size()) return at;
      at = next;
    }
  }

  /// assert error < 1e-5, EXPECT_GT(similarity, 0.99), and if (error > 1e-5)
  void scan_asserted_bound() {
    const std::size_t first = after_heads();
    const bool is_condition = is_one_of(tokens_[first], {"if", "elif"});
    const bool has_comparison = is_condition || asserts_truth(tokens_.subspan(first)) || assigns_outcome();
    const auto equals = std::ranges::find(tokens_, "=", &Token::spelling);
    const std::size_t value = is_condition ? first + (is(first + 1, "(") ? 2 : 1)
                                           : static_cast<std::size_t>(equals - tokens_.begin()) + 1;
    const bool is_negated = (is_condition || assigns_outcome()) && (is(value, "!") || is(value, "not"));
    const bool states_failure =
        (is_condition ||
         (assigns_outcome() && (equals - 1)->spelling.find("fail") != std::string_view::npos)) != is_negated;
    std::size_t start = first;
    for (std::size_t at = first; at + 1 < tokens_.size(); ++at) {
      at += std::min(template_length(tokens_, at), tokens_.size() - at - 2);
      const Token& token = tokens_[at];
      if (has_comparison && is_one_of(token, {"<", "<=", ">", ">="})) {
        const Tokens bound = first_operand(expression_at(tokens_, at + 1));
        const Role role = role_of_comparison(tokens_.subspan(first), at - first);
        const bool is_upper = token.spelling.starts_with('<') !=
                              (states_failure || role == Role::must_fail || role == Role::counts_misses);
        const bool is_asserted = role == Role::must_hold || role == Role::must_fail;
        if (const Tokens number = lone_number_before(tokens_, at); !number.empty()) {
          add_bound(bound, number, !is_upper, is_asserted);
        } else {
          add_bound(tokens_.subspan(start, at - start), bound, is_upper, is_asserted);
        }
        start = at + 1;
      } else if (const auto looser = is(at + 1, "(") ? looser_of_ordering(token.spelling) : std::nullopt) {
        const std::vector<Tokens> arguments = arguments_at(tokens_, at + 1);
        if (arguments.size() >= 2) add_bound(arguments[0], arguments[1], looser == Looser::up, true);
      }
    }
  }

  static Tokens first_operand(Tokens tokens) {
    std::size_t end = 0;
    while (end < tokens.size() && !is_one_of(tokens[end], {"and", "or", "&", "|", ":", "<", ">"})) {
      end += tokens[end].reach + 1;
      end += template_length(tokens, end);
    }
    return tokens.first(std::min(end, tokens.size()));
  }

  void add_bound(Tokens measured, Tokens bound, bool is_upper, bool is_asserted) {
    const std::optional<Looser> looser = looser_of_measured(measured);
    const bool is_share =
        !is_upper && has_one_of(measured, {"mean"}) && has_one_of(measured, {"isclose", "=="});
    const Looser way = is_upper ? Looser::up : Looser::down;
    const bool is_known = looser == way || is_share;
    const bool is_tests = is_asserted && is_named_like_check(statement_.function);
    if (is_known || is_tests) add_bound_as(way, bound, !is_known);
  }

  void add_bound_as(Looser looser, Tokens bound, bool of_unknown) {
    const std::size_t first = sites_.size();
    add(looser == Looser::up ? "error bound" : "lower bound", looser, bound);
    for (Site& site : std::span(sites_).subspan(first)) site.bounds_unknown = of_unknown;
  }

  /// Where the value of the name at `at` starts: after `=`, `:`, an annotation, `#define` or a brace.
  [[nodiscard]] std::optional<std::size_t> start_of_value(std::size_t at) const {
    if (at == 2 && is(0, "#") && is(1, "define")) return at + 1;
    if (is(at + 1, "]")) ++at;
    if (const std::size_t arguments = template_length(tokens_, at + 1); is(at + arguments + 1, "="))
      at += arguments;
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
    const std::optional<Looser> looser =
        depth == 0 ? looser_of_member(token.spelling) : patterns_.of_name(token.spelling);
    if (!looser) return;
    const Tokens value = expression_at(tokens_, start.value_or(at + 2));
    const std::size_t first = sites_.size();
    add(token.spelling, *looser, value,
        depth == 0 && evaluate(value, constants_) ? Site::Form::assignment : Site::Form::argument);
    take(tokens_.subspan(at, static_cast<std::size_t>(value.data() - &token)));
    if (!scales || first == sites_.size()) return;
    sites_[first].amount.value *= constants_.find(token.spelling).value_or(1);
    sites_[first].scales = !constants_.find(token.spelling);
  }

  const Statement& statement_;
  Tokens tokens_;
  const ParsedSource& source_;
  const Patterns& patterns_;
  const Constants& constants_;
  const NamedBounds& named_bounds_;
  std::vector<bool> taken_;  ///< the tokens that spell a tolerance
  std::vector<Site> sites_;
};

}  // namespace

bool asserts_truth(Tokens statement) {
  const bool method = statement.size() > 2 && statement[0].is("self");
  return is_one_of(statement[method ? 2 : 0],
                   {"assert", "assertTrue", "EXPECT_TRUE", "ASSERT_TRUE", "REQUIRE", "CHECK", "BOOST_CHECK",
                    "BOOST_REQUIRE", "BOOST_TEST"}) ||
         statement[0].spelling.ends_with("_ASSERT");
}

std::pair<std::vector<std::string>, std::vector<Tokens>> table_of(std::vector<Tokens> arguments,
                                                                  const ParsedSource& source) {
  if (!arguments.empty() && arguments[0].size() == 2 && arguments[0][0].is("*"))
    arguments = items_in(source.looked_up(arguments[0].subspan(1)));
  if (arguments.size() < 2) return {};
  std::vector<std::string> names;
  for (const Token& token : source.looked_up(arguments[0])) {
    if (token.kind != Token::Kind::text) continue;
    for (const std::string& name : split(token.spelling, ',')) {
      if (!trim(name).empty()) names.emplace_back(trim(name));
    }
  }
  const Tokens list = source.looked_up(arguments[1].subspan(is_named_argument(arguments[1]) ? 2 : 0));
  const bool is_written_out = !list.empty() && list.front().opens() && list.front().reach + 1 == list.size();
  std::vector<Tokens> rows = is_written_out ? items_in(list) : std::vector<Tokens>();
  std::erase_if(rows, [](Tokens row) { return row.empty(); });
  for (Tokens& row : rows) {
    const std::size_t call = row.front().is("pytest") ? 2 : 0;
    if (row.size() > call + 1 && row[call].is("param")) row = row.subspan(call + 1);
  }
  return {std::move(names), std::move(rows)};
}

namespace {

SourceScan scan_statements(const ParsedSource& source, const Patterns& patterns,
                           const SharedConstants& shared, const NamedBounds& named_bounds) {
  Constants constants(source.statements, shared);
  SourceScan scan{source.path};
  int alternatives = 0;
  for (const Statement& statement : source.statements) {
    constants.enter(statement.scope);
    if (statement.is_header && statement.function.empty()) scan.classes.emplace(statement.owner);
    StatementScan one(statement, source, patterns, constants, named_bounds);
    std::vector<Site> sites = one.run();
    alternatives += count_alternatives(statement.tokens);
    const bool calls = statement.tokens.back().is(")") && !statement.tokens.front().is("def");
    if (calls || asserts_truth(statement.tokens) || has_one_of(statement.tokens, {"if"}))
      scan.calls.emplace(statement.scope, one.signature());
    for (Site& site : sites) {
      site.file = source.path;
      site.scope = statement.scope;
      site.alternatives = alternatives;
      scan.sites.push_back(std::move(site));
    }
    for (const Token& token : bound_names(statement)) {
      if (token.kind == Token::Kind::name) ++scan.bindings[{statement.scope, std::string(token.spelling)}];
    }
    constants.note(statement.tokens);
    if (is_one_of(statement.tokens.front(), {"if", "elif", "else"})) {
      alternatives = count_alternatives(statement.tokens);
    } else {
      alternatives = 0;
    }
  }
  return scan;
}

}  // namespace

SourceScan scan_source(const ParsedSource& source, const Patterns& patterns, const SharedConstants& shared) {
  SourceScan scan = scan_statements(source, patterns, shared, {});
  // A parameter is a tolerance if the test bounds an error by it, whatever its name.
  NamedBounds named_bounds;
  for (const Site& site : scan.sites) {
    if (site.name.ends_with(" bound") && !site.amount.unit.empty() && !patterns.of_name(site.amount.unit))
      named_bounds.try_emplace({site.scope, site.amount.unit}, site);
  }
  return named_bounds.empty() ? scan : scan_statements(source, patterns, shared, named_bounds);
}

}  // namespace opgate::tolerances
