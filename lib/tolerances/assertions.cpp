#include "tolerances/assertions.h"

#include <algorithm>

#include "support/lists.h"
#include "tolerances/sites.h"

namespace opgate::tolerances {
namespace {

bool is_assertion_call(std::string_view name) {
  constexpr std::string_view first_words[] = {"assert",  "expect",  "check", "verify",
                                              "require", "compare", "test",  "gradcheck",
                                              "opcheck", "raises",  "warns"};
  const std::vector<std::string> words = words_in_name(name);
  return !words.empty() && name != "check_output" && name != "check_call" && name != "static_assert" &&
         !name.ends_with("_NOFAIL") &&
         (contains(first_words, words.front()) || contains(words, "assert") || contains(words, "test") ||
          name == "RUN_ALL_TESTS");
}

/// A keyword argument at `at` that lets more through.
bool is_waiver(Tokens tokens, std::size_t at) {
  if (at + 2 >= tokens.size() || !tokens[at + 1].is("=")) return false;
  if (tokens[at].is("equal_nan")) return tokens[at + 2].is("True");
  return is_one_of(tokens[at], {"check_dtype", "check_device", "check_layout"}) && tokens[at + 2].is("False");
}

/// How many of these operators join the asserted condition itself. `sign` is C's, which takes two tokens.
int count_joins(Tokens tokens, std::string_view word, std::string_view sign) {
  if (!asserts_truth(tokens)) return 0;
  const auto open = std::ranges::find_if(tokens, [](const Token& token) { return token.is("("); });
  const bool is_wrapped =
      open != tokens.end() &&
      (!tokens[0].is("assert") || (open == tokens.begin() + 1 && open->reach + 2 == tokens.size()));
  const Tokens condition =
      expression_at(tokens, is_wrapped ? static_cast<std::size_t>(open - tokens.begin()) + 1 : 1);
  int count = 0;
  for (std::size_t at = 0; at + 1 < condition.size(); at += condition[at].reach + 1) {
    const bool adds_message = condition.back().kind == Token::Kind::text && at + 3 == condition.size();
    count += condition[at].is(word) || (condition[at].is(sign) && condition[at + 1].is(sign) && !adds_message)
                 ? 1
                 : 0;
  }
  return count;
}

/// assert (a, b) == (c, d) makes two checks.
int count_compared(Tokens tokens) {
  const bool compares_tuple = tokens.size() > 3 && tokens[0].is("assert") && tokens[1].is("(") &&
                              tokens[1].reach + 2 < tokens.size() && tokens[tokens[1].reach + 2].is("==");
  return compares_tuple
             ? std::max(1, static_cast<int>(items_in(tokens.subspan(1, tokens[1].reach + 1)).size()))
             : 1;
}

}  // namespace

bool is_assertion(const Statement& statement, bool is_conditional, bool is_python) {
  const Tokens tokens = statement.tokens;
  if (statement.is_header || is_one_of(tokens.front(), {"@", "#", "from", "import"})) return false;
  const bool always_fails = tokens.size() <= 4 && has_one_of(tokens, {"false", "False", "0"});
  if (always_fails && !is_conditional) return false;  // it marks dead code
  // Python's assert (a, "message") tests a tuple, which is always true.
  if (tokens.front().is("assert"))
    return tokens.size() < 3 || !tokens[1].is("(") || tokens[1].reach + 2 != tokens.size() ||
           items_in(tokens.subspan(1)).size() < 2 || !is_python;
  const std::string start = spelling_of(tokens.first(std::min<std::size_t>(tokens.size(), 3)));
  for (const char* failure : {"pytest.fail", "self.fail", "raiseAssertionError", "FAIL(", "ADD_FAILURE("}) {
    if (is_conditional && start.starts_with(failure)) return true;
  }
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const bool is_called = tokens[at + 1].is("(") || (tokens[at + 1].is("!") && at == 0);
    if (tokens[at].kind == Token::Kind::name && is_called && is_assertion_call(tokens[at].spelling))
      return true;
  }
  return false;
}

bool is_failing_exit(Tokens tokens) {
  if (tokens.front().is("return") &&
      has_one_of(tokens, {"?", "!", "ok", "failed", "failures", "errors", "passed"}))
    return true;
  const std::string text = spelling_of(tokens);
  return std::ranges::any_of(std::array{"return1", "return-1", "returnfalse", "returnEXIT_FAILURE", "exit(1)",
                                        "exit(-1)", "exit(EXIT_FAILURE)", "abort()"},
                             [&](const char* ending) { return text.ends_with(ending); });
}

std::string gist_of(Tokens tokens) {
  std::string text;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (is_waiver(tokens, at)) {
      at += 2;
      continue;
    }
    if (token.is("marks")) at += expression_at(tokens, at).size();
    const bool is_fraction =
        token.kind == Token::Kind::number && token.spelling.find_first_of(".-") != std::string_view::npos;
    const bool is_message =
        token.kind == Token::Kind::text && token.spelling.find(' ') != std::string_view::npos;
    if (token.kind != Token::Kind::sign && !is_fraction && !is_message && !token.is("marks"))
      text.append(token.spelling) += ' ';
  }
  return text;
}

Line assertion_in(Tokens tokens) {
  const bool is_bare = tokens.size() > 2 && tokens[1].is("(") && tokens[1].reach + 2 == tokens.size();
  Line line{.text = gist_of(tokens),
            .line = tokens.front().line,
            .clauses = count_compared(tokens) + count_joins(tokens, "and", "&"),
            .alternatives = count_joins(tokens, "or", "|"),
            .bare_call = is_bare ? tokens.front().spelling : ""};
  if (tokens.size() > 2 && tokens[1].is("|") && tokens[2].is("=")) line.waivers.emplace_back("|=");
  if (has_one_of(tokens, {"assert_allclose"})) return line;  // NumPy's takes NaN for equal by default
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (is_waiver(tokens, at)) line.waivers.push_back(spelling_of(tokens.subspan(at, 3)));
  }
  return line;
}

}  // namespace opgate::tolerances
