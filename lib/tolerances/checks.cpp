#include "tolerances/checks.h"

#include <algorithm>
#include <filesystem>

#include "support/lists.h"
#include "support/text.h"
#include "tolerances/assertions.h"
#include "tolerances/sites.h"
#include "tolerances/value_lists.h"

namespace opgate::tolerances {
namespace {

bool is_named_like_test(std::string_view name) {
  const std::vector<std::string> words = words_in_name(name);
  return !words.empty() && words.front() == "test";
}

bool is_test_macro(std::string_view name) {
  return (name.starts_with("TEST") || name.ends_with("_TEST") || name.ends_with("_TEST_P") ||
          name.ends_with("_TEST_CASE") || name == "SCENARIO") &&
         name != "BOOST_TEST";
}

/// Whether an `if` has its statements on lines of their own.
bool is_block_header(Tokens tokens) {
  return tokens.back().is(":") ||
         (tokens.size() > 1 && tokens[1].is("(") && tokens[1].reach + 2 == tokens.size());
}

bool is_named_like_nearness(std::string_view name) {
  const std::vector<std::string> words = words_in_name(name);
  return std::ranges::any_of(std::array{"almost", "approx", "near", "nearly", "close", "allclose", "isclose"},
                             [&](const char* word) { return contains(words, word); });
}

/// What it skips, it skips for all the tests round it.
bool is_set_up(std::string_view function) {
  const std::string name = replace_all(lowercase(function), "_", "");
  return contains(
      std::array<std::string_view, 8>{"setup", "setupclass", "setupmodule", "setupmethod", "setupfunction",
                                      "setuptestsuite", "pytestruntestsetup", "pytestcollectionmodifyitems"},
      name);
}

std::string condition_of(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    const bool is_or = token.is("|");
    if (token.kind != Token::Kind::sign || is_one_of(token, {"<", "<=", ">", ">=", "!=", "|"}))
      text.append(is_or ? "or" : token.spelling) += ' ';
  }
  return text;
}

bool is_skip_word(Tokens tokens, std::size_t at) {
  const Token& token = tokens[at];
  if (is_one_of(token, {"GTEST_SKIP", "SKIP", "skipTest", "SkipTest", "importorskip", "expectedFailure",
                        "skipIf", "skipUnless", "skipif", "xfail"}))
    return true;
  if (token.is("__test__")) return tokens.back().is("False");
  if (is_one_of(token, {"skip", "may_fail", "should_fail"}) && at > 1 && tokens[at - 2].is("doctest"))
    return true;
  if (token.is("ignore")) return at == 2 && tokens[0].is("#");
  const bool is_member =
      at > 1 && tokens[at - 1].is(".") &&
      is_one_of(tokens[at - 2], {"pytest", "mark", "unittest", "it", "test", "describe", "t"});
  return is_one_of(token, {"skip", "Skip"}) && is_member;
}

bool asks_for_reruns(Tokens tokens) {
  return is_one_of(tokens.front(), {"@", "pytestmark"}) && !has_one_of(tokens, {"parametrize"}) &&
         has_one_of(tokens, {"flaky", "retry"});
}

class Reader {
 public:
  explicit Reader(const ParsedSource& source) : source_(source) {}

  std::map<std::string, Checks> read() && {
    if (!source_.statements.empty()) checks_[""] = {.source = &source_, .line = 1};
    for (const Statement& statement : source_.statements) {
      read(statement);
      previous_ = statement.tokens;
    }
    return std::move(checks_);
  }

 private:
  void read(const Statement& statement) {
    const Tokens tokens = statement.tokens;
    const std::string scope = replace_all(statement.scope, "DISABLED_", "");
    Checks& checks = checks_[scope];
    checks.source = &source_;
    if (statement.is_header) {
      const bool is_defined_again = checks.line > 0;
      checks.name = scope.substr(scope.rfind(' ') + 1);
      checks.line = tokens.front().line;
      const std::string_view own = statement.function.empty() ? statement.owner : statement.function;
      const bool is_class = statement.function.empty();
      const bool is_program = own == "main" &&
                              (is_named_like_test(source_.path.substr(source_.path.rfind('/') + 1)) ||
                               source_.text.find("test_") != std::string_view::npos ||
                               source_.text.find("RUN_ALL_TESTS") != std::string_view::npos) &&
                              syntax_of(source_.path) == Syntax::braces;
      // Python's classes are followed by their methods, and a constructor by its class.
      checks.is_test = is_test_macro(own) || is_program ||
                       (is_named_like_test(own) &&
                        (is_class ? syntax_of(source_.path) == Syntax::braces : own != statement.owner));
      read_tags(tokens, checks);
      if (source_.path.ends_with(".py")) read_collection(statement, is_defined_again, checks);
    }
    if ((statement.is_header || tokens.front().spelling.starts_with("INSTANTIATE")) &&
        spelling_of(tokens).find("DISABLED_") != std::string::npos)
      checks.skips.push_back({"DISABLED_", "", "", tokens.front().line});
    if (has_one_of(tokens, {"GTEST_FLAG", "GTEST_FLAG_SET"}) && has_one_of(tokens, {"filter"}))
      checks.skips.push_back({"a filter", spelling_of(tokens), "", tokens.front().line});
    if (tokens.front().is("@") &&
        has_one_of(tokens.first(std::min<std::size_t>(tokens.size(), 4)), {"fixture"}) &&
        statement.function.starts_with("test"))
      checks.skips.push_back({"fixture", "", "", tokens.front().line});
    if (tokens.front().is("@") && has_one_of(tokens, {"autouse"})) automatic_.insert(scope);
    if (asks_for_reruns(tokens)) checks.rerun_line = tokens.front().line;
    if (!statement.is_header) checks.statements.push_back(tokens);
    read_value_lists(tokens, source_, checks.lists);
    follow_directive(tokens);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at].kind != Token::Kind::name) continue;
      checks.words.insert(tokens[at].spelling);
      checks.branches += tokens[at].is("if") ? 1 : 0;
      checks.loops += is_one_of(tokens[at], {"for", "while"}) ? 1 : 0;
      if (at + 1 == tokens.size() || !tokens[at + 1].is("(") || statement.is_header) continue;
      checks.calls.insert(tokens[at].spelling);
      if (tokens[at].is("parametrize")) return read_table(arguments_at(tokens, at + 1), checks);
    }
    while (!blocks_.empty() && blocks_.back().front().column >= tokens.front().column) blocks_.pop_back();
    for (const Token* gap = previous_.data() + previous_.size(); gap != nullptr && gap < tokens.data();
         ++gap) {
      while (gap->is("}") && !blocks_.empty() && blocks_.back().front().column >= gap->column)
        blocks_.pop_back();
    }
    if (statement.is_header) blocks_.clear();
    const auto is_if = [](Tokens block) { return is_one_of(block.front(), {"if", "elif"}); };
    if (is_assertion(statement, !blocks_.empty() && is_if(blocks_.back()), source_.path.ends_with(".py"))) {
      const bool has_own_if = is_if(tokens) && !is_block_header(tokens);
      const auto guards = std::ranges::count_if(
          blocks_, [&](Tokens block) { return is_if(block) || is_one_of(block.front(), {"try", "with"}); });
      add_assertion(tokens, static_cast<int>(guards) + directives_ + (has_own_if ? 1 : 0), checks);
      add_guards(tokens, checks);
    }
    const bool fails = is_failing_exit(tokens);
    if (fails || spelling_of(tokens).ends_with("=false")) add_guards(tokens, checks);
    if (blocks_.empty()) read_override(tokens, checks);
    checks.failing_exits += fails ? 1 : 0;
    read_sweep(tokens, checks);
    read_equalities(tokens, checks);
    read_continue(tokens, checks);
    if (is_one_of(tokens.front(), {"if", "elif", "else", "for", "while", "switch"}) ||
        swallows_failures(statement))
      blocks_.push_back(tokens);
    const bool is_for_all = is_set_up(statement.function) || automatic_.contains(scope);
    Checks& skipped = is_for_all ? checks_[scope.substr(0, scope.rfind(' '))] : checks;
    const std::size_t known = skipped.skips.size();
    read_skips(statement, skipped);
    for (Skip& skip : std::span(skipped.skips).subspan(known)) skip.in_loop = is_in_loop();
  }

  void add_assertion(Tokens tokens, int conditions, Checks& checks) const {
    Line& line = checks.assertions.emplace_back(assertion_in(tokens));
    line.as_written = first_line_of(tokens);
    line.conditions = conditions;
    line.loops = static_cast<int>(
        std::ranges::count_if(blocks_, [](Tokens block) { return block.front().is("for"); }));
  }

  void add_guards(Tokens tokens, Checks& checks) const {
    if (tokens.front().is("if")) checks.guards.insert(tokens.data());
    for (const Tokens block : blocks_) {
      if (is_one_of(block.front(), {"if", "elif"})) checks.guards.insert(block.data());
    }
  }

  /// `n = 4` or `n = min(n, 4)`, where a table gives the test its `n`.
  static void read_override(Tokens tokens, Checks& checks) {
    if (tokens.size() < 3 || !tokens[1].is("=")) return;
    const std::string_view name = tokens[0].spelling;
    if (checks.has_parameter(name) && (tokens[2].is("min") || !has_one_of(tokens.subspan(2), {name})))
      checks.overridden.emplace(name, tokens[0].line);
  }

  [[nodiscard]] bool is_in_loop() const {
    return std::ranges::any_of(blocks_,
                               [](Tokens block) { return is_one_of(block.front(), {"for", "while"}); });
  }

  void follow_directive(Tokens tokens) {
    if (tokens.size() < 2 || !tokens[0].is("#")) return;
    const bool is_include_guard = tokens[1].is("ifndef") && tokens.data() == source_.tokens.data();
    if (tokens[1].spelling.starts_with("if") && !is_include_guard) ++directives_;
    if (tokens[1].is("endif")) directives_ = std::max(directives_ - 1, 0);
  }

  /// Python's `try` with a handler that lets a failed assertion pass, and `with suppress(...)`.
  [[nodiscard]] bool swallows_failures(const Statement& statement) const {
    const auto names_failure = [](Tokens tokens) {
      return has_one_of(tokens, {"AssertionError", "Exception", "BaseException"});
    };
    const Token& first = statement.tokens.front();
    if (first.is("with"))
      return has_one_of(statement.tokens, {"suppress", "raises"}) && names_failure(statement.tokens);
    if (!first.is("try")) return false;
    bool swallows = false;
    for (const Statement* next = &statement + 1; next != std::to_address(source_.statements.end()); ++next) {
      const Tokens tokens = next->tokens;
      if (tokens.front().column <= first.column) {
        if (swallows || !tokens.front().is("except")) break;
        swallows = names_failure(tokens) || (tokens.size() > 1 && tokens[1].is(":"));
      }
      if (has_one_of(tokens, {"raise", "fail", "assert", "append"})) swallows = false;
    }
    return swallows;
  }

  /// Catch2's tags that hide a test or let it fail.
  static void read_tags(Tokens header, Checks& checks) {
    for (const Token& token : header) {
      for (const char* tag : {"[.", "[!hide]", "[!mayfail]", "[!shouldfail]"}) {
        if (token.kind == Token::Kind::text && token.spelling.find(tag) != std::string_view::npos)
          checks.skips.push_back({tag[1] == '.' ? "[.]" : tag, "", "", token.line});
      }
    }
  }

  /// pytest and unittest collect by name, and a later definition of a name replaces an earlier one.
  void read_collection(const Statement& header, bool is_defined_again, Checks& checks) {
    const bool is_class = header.function.empty();
    const bool derives_from_test =
        is_class && spelling_of(header.tokens.subspan(2)).find("Test") != std::string::npos;
    if (derives_from_test || (is_class && header.owner.starts_with("Test")))
      test_classes_[header.owner] = derives_from_test;
    Checks& parent = checks_[header.scope.substr(0, header.scope.rfind(' '))];
    const auto owner = test_classes_.find(header.owner);
    if (header.function == "__init__" && owner != test_classes_.end() && !owner->second &&
        parent.name == header.owner)
      parent.skips.push_back({"__init__, with which pytest collects no class", "", "", checks.line});
    if (!checks.is_test) return;
    if (is_defined_again && blocks_at(header.tokens.front().column) == 0)
      checks.skips.push_back({"a later definition of its name", "", "", checks.line});
    const std::string module = std::filesystem::path(source_.path).stem();
    if (!module.starts_with("test") && !module.ends_with("_test")) checks.uncollected_name = module;
    if (!header.owner.empty() && !test_classes_.contains(header.owner))
      checks.uncollected_name = header.owner;
    const bool is_nested = !parent.name.empty() && parent.name != header.owner;
    if (is_nested || !header.function.starts_with("test")) checks.uncollected_name = header.function;
  }

  [[nodiscard]] std::ptrdiff_t blocks_at(int column) const {
    return std::ranges::count_if(blocks_, [&](Tokens block) { return block.front().column < column; });
  }

  [[nodiscard]] std::string_view first_line_of(Tokens tokens) const {
    const std::string_view rest =
        source_.text.substr(static_cast<std::size_t>(tokens.front().spelling.data() - source_.text.data()));
    return trim(rest.substr(0, rest.find('\n')));
  }

  [[nodiscard]] std::string flags_in(const std::string& condition) const {
    std::string flags;
    for (const std::string& name : split(condition, ' ')) {
      for (auto [entry, end] = source_.globals.equal_range(name); entry != end; ++entry)
        flags += condition_of(entry->second);
    }
    return flags;
  }

  /// for size in (1, 2), and for (int size : {1, 2})
  void read_sweep(Tokens tokens, Checks& checks) const {
    if (!tokens.front().is("for")) return;
    const auto word =
        std::ranges::find_if(tokens, [](const Token& token) { return is_one_of(token, {"in", ":"}); });
    if (tokens.end() - word < 2) return;
    const auto at = static_cast<std::size_t>(word - tokens.begin());
    const Tokens list =
        source_.looked_up(tokens.subspan(at + 1, std::min(word[1].reach + 1, tokens.size() - at - 1)));
    Table& sweep = checks.sweeps[std::string(tokens[at - 1].spelling)];
    sweep.line = tokens.front().line;
    if (list.empty() || !list.front().opens() || has_one_of(list, {"for"})) return void(sweep.is_open = true);
    for (const Tokens item : items_in(list)) {
      if (!item.empty()) sweep.rows.push_back(spelling_of(item));
    }
  }

  static void read_equalities(Tokens tokens, Checks& checks) {
    const auto separates = [](const Token& token) {
      return is_one_of(token, {"=", "&", "|", ",", "and", "or", "assert", "return", "if"});
    };
    for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
      if (tokens[at].is("(") && is_named_like_nearness(tokens[at - 1].spelling)) {
        const std::vector<Tokens> arguments = arguments_at(tokens, at);
        if (arguments.size() > 1)
          checks.near_equalities.emplace(spelling_of(arguments[0]) + " and " + spelling_of(arguments[1]),
                                         tokens[at].line);
      }
      if (!tokens[at].is("==")) continue;
      std::size_t start = at;
      for (int depth = 0; start > 0; --start) {
        depth += (tokens[start - 1].closes() ? 1 : 0) - (tokens[start - 1].opens() ? 1 : 0);
        if (depth < 0 || (depth == 0 && separates(tokens[start - 1]))) break;
      }
      std::size_t end = at + 1;
      while (end < tokens.size() && !separates(tokens[end]) && !tokens[end].closes())
        end += tokens[end].reach + 1;
      checks.equalities.insert(spelling_of(tokens.subspan(start, at - start)) + " and " +
                               spelling_of(tokens.subspan(at + 1, std::min(end, tokens.size()) - at - 1)));
    }
  }

  /// A `continue` under a condition skips a row of a loop, and a `break` all that follow.
  void read_continue(Tokens tokens, Checks& checks) const {
    if (!is_one_of(tokens.back(), {"continue", "break"})) return;
    const Tokens guard = tokens.size() > 1 ? tokens.first(tokens.size() - 1)
                         : blocks_.empty() ? Tokens()
                                           : blocks_.back();
    const bool is_conditional = !guard.empty() && guard.front().is("if");
    const bool ends_search =
        std::ranges::any_of(blocks_,
                            [](Tokens block) { return is_one_of(block.front(), {"while", "switch"}); }) ||
        (checks.assertions.empty() && !is_conditional);
    if (tokens.back().is("break") ? is_in_loop() && !ends_search : is_conditional)
      checks.skips.push_back({std::string(tokens.back().spelling), is_conditional ? condition_of(guard) : "",
                              "", tokens.back().line, "", true});
  }

  void read_table(const std::vector<Tokens>& arguments, Checks& checks) {
    const auto [names, rows] = table_of(arguments, source_);
    if (names.empty()) return;
    Table& table = checks.tables[join(names, ",")];
    table.line = arguments.front().front().line;
    for (const Tokens row : rows) {
      if (has_one_of(row, {"for"}) || row.front().is("*")) return table.rows.clear();
      table.rows.push_back(gist_of(row));
      add_skips(row, "", table.rows.back(), checks);
    }
  }

  void read_skips(const Statement& statement, Checks& checks) {
    const Tokens tokens = statement.tokens;
    if (tokens.size() > 2 && tokens[1].is("=") && !tokens[0].is("pytestmark") &&
        has_one_of(tokens, {"mark"})) {
      if (has_one_of(tokens, {"skip", "skipif", "xfail"})) skip_marks_.insert(tokens[0].spelling);
      return;
    }
    const bool is_conditional = !previous_.empty() &&
                                is_one_of(previous_.front(), {"if", "elif", "else", "except"}) &&
                                previous_.front().column < tokens.front().column;
    const std::string condition = is_conditional ? condition_of(previous_) : "";
    const std::size_t known = checks.skips.size();
    add_skips(tokens, condition, "", checks);
    if (checks.skips.size() > known) return;
    const bool returns =
        tokens.back().is("return") &&
        (checks.is_test || (is_conditional && checks.is_for_checking() && source_.path.ends_with(".py")));
    const std::string_view decorator = tokens.size() > 1 && tokens[0].is("@") ? tokens[1].spelling : "";
    if (returns) checks.skips.push_back({"return", condition, "", tokens.back().line});
    if (decorator.starts_with("skip") || decorator.starts_with("require") || decorator.starts_with("xfail"))
      checks.skips.push_back({std::string(decorator), "", "", tokens.front().line});
  }

  void add_skips(Tokens tokens, const std::string& condition, const std::string& row, Checks& checks) const {
    if (is_one_of(tokens.front(), {"from", "import"})) return;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      if (token.kind != Token::Kind::name ||
          (!is_skip_word(tokens, at) && !skip_marks_.contains(token.spelling)))
        continue;
      const bool has_own = is_one_of(token, {"skipif", "skipIf", "skipUnless", "importorskip", "xfail"}) &&
                           at + 2 < tokens.size() && tokens[at + 1].is("(") && !tokens[at + 2].is("reason");
      const std::string own = has_own ? condition_of(expression_at(tokens, at + 2)) : "";
      checks.skips.push_back({std::string(token.spelling), own == "True " ? condition : condition + own, row,
                              token.line, flags_in(condition + own)});
    }
  }

  const ParsedSource& source_;
  std::map<std::string, Checks> checks_;
  std::set<std::string_view> skip_marks_;          ///< the file's own names for them
  std::map<std::string_view, bool> test_classes_;  ///< and whether each derives from one
  std::set<std::string> automatic_;                ///< the scopes of fixtures that every test uses
  int directives_ = 0;                             ///< how many `#if` are open
  Tokens previous_;
  std::vector<Tokens> blocks_;  ///< the conditions and loops round the statement, by their indentation
};

}  // namespace

bool Checks::is_for_checking() const {
  const auto gives_value = [](Tokens one) {
    return one.size() > 1 && is_one_of(one.front(), {"return", "yield"});
  };
  const bool is_tests_helper =
      !name.empty() && source->path.ends_with(".py") && source->path.find("test") != std::string::npos;
  return is_test || is_named_like_check(name) ||
         (is_tests_helper && std::ranges::none_of(statements, gives_value));
}

bool Checks::has_parameter(std::string_view column) const {
  return std::ranges::any_of(tables,
                             [&](const auto& entry) { return contains(split(entry.first, ','), column); });
}

std::map<std::string, Checks> checks_in(const ParsedSource& source) {
  return Reader(source).read();
}

}  // namespace opgate::tolerances
