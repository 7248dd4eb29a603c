#include "tolerances/patterns.h"

#include <algorithm>

#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::tolerances {
namespace {

using KnownCall = std::pair<std::string, ToleranceArgument>;

ToleranceArgument exactly(std::string name) {
  return {.name = std::move(name), .fallback = 0, .exact = true};
}

/// The defaults are those of NumPy, PyTorch (for f32, its tightest but for f64), pytest and unittest.
std::vector<KnownCall> known_calls() {
  std::vector<KnownCall> calls{
      {"assert_allclose", {"rtol", 3, 1e-7}},
      {"assert_allclose", {"atol", 4, 0}},
      {"assert_close", {.name = "rtol", .fallback = 1.3e-6, .by_dtype = true}},
      {"assert_close", {.name = "atol", .fallback = 1e-5, .by_dtype = true}},
      {"approx", {"rel", 2, 1e-6}},
      {"approx", {"abs", 3, 1e-12}},
      {"assert_almost_equal", {"decimal", 3, 7, Looser::down}},
      {"assert_array_almost_equal", {"decimal", 3, 6, Looser::down}},
      {"assert_approx_equal", {"significant", 3, 7, Looser::down}},
      {"assert_array_max_ulp", {"maxulp", 3, 1}},
      {"assert_array_almost_equal_nulp", {"nulp", 3, 1}},
      {"assertAlmostEqual", {"places", 3, 7, Looser::down}},
      {"assertAlmostEqual", {"delta", 0, 5e-8}},
      {"toBeCloseTo", {"digits", 2, 2, Looser::down}},
      {"epsilon", {"epsilon", 1}},
      {"margin", {"margin", 1}},
      {"isApprox", {.name = "prec", .position = 2, .fallback = 1e-12, .by_dtype = true}},
  };
  for (const char* name : {"allclose", "isclose"}) {
    calls.push_back({name, {"rtol", 3, 1e-5}});
    calls.push_back({name, {"atol", 4, 1e-8}});
  }
  for (const char* name : {"assert_equal", "assert_array_equal", "array_equal", "equal"}) {
    calls.emplace_back(name, exactly("rtol"));
    calls.emplace_back(name, exactly("atol"));
  }
  calls.emplace_back("assertEqual", exactly("delta"));
  for (const std::string prefix : {"EXPECT_", "ASSERT_"}) {
    calls.push_back({prefix + "NEAR", {"abs_error", 3}});
    for (const char* name : {"EQ", "FLOAT_EQ", "DOUBLE_EQ"})
      calls.emplace_back(prefix + name, exactly("abs_error"));
  }
  for (const char* name : {"*FloatNear", "*DoubleNear"}) calls.push_back({name, {"abs_error", -1}});
  for (const char* name : {"WithinAbs", "WithinRel", "WithinULP"}) calls.push_back({name, {name, 2}});
  for (const char* name : {"BOOST_CHECK_CLOSE", "BOOST_REQUIRE_CLOSE"})
    calls.push_back({name, {"tolerance", 3}});
  return calls;
}

std::optional<Looser> looser_of_word(std::string_view word) {
  constexpr std::string_view up[] = {"tol",  "tols", "atol",   "atols",  "rtol",      "rtols",     "ftol",
                                     "xtol", "ulps", "abstol", "reltol", "tolerance", "tolerances"};
  constexpr std::string_view down[] = {"decimal", "places"};
  if (contains(up, word)) return Looser::up;
  if (contains(down, word)) return Looser::down;
  return std::nullopt;
}

bool has_word(const std::vector<std::string>& words, std::initializer_list<std::string_view> wanted) {
  return std::ranges::any_of(wanted, [&](std::string_view word) { return contains(words, word); });
}

}  // namespace

bool is_named_like_comparison(std::string_view function) {
  return has_word(words_in_name(function),
                  {"assert", "check", "verify", "compare", "close", "allclose", "isclose", "near", "expect"});
}

bool is_named_like_check(std::string_view function) {
  return is_named_like_comparison(function) || has_word(words_in_name(function), {"test", "run", "validate"});
}

std::optional<Looser> looser_of_figure(std::string_view name) {
  const std::vector<std::string> words = words_in_name(name);
  if (has_word(words,
               {"err", "errs", "error", "errors", "diff", "diffs", "difference", "abs", "fabs", "mse", "nmse",
                "rmse", "mae", "mismatch", "mismatches", "mismatched", "deviation", "outliers"}))
    return Looser::up;
  if (has_word(words, {"similarity", "sim", "cosine", "cossim", "psnr", "snr", "sqnr", "ssim", "pcc",
                       "correlation", "accuracy", "recall"}) ||
      (has_word(words, {"pass", "passed", "match", "matched", "matching", "close", "agreement"}) &&
       has_word(words, {"ratio", "rate", "fraction", "frac", "percent", "pct", "share"})))
    return Looser::down;
  return std::nullopt;
}

std::vector<std::string> words_in_name(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  std::vector<std::string> words;
  char previous = '_';
  for (const char c : name) {
    const bool in_word = is_upper(previous) || is_lower(previous);
    if (is_upper(c) || is_lower(c)) {
      if (!in_word || (is_upper(c) && is_lower(previous))) words.emplace_back();
      words.back() += is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    }
    previous = c;
  }
  return words;
}

Patterns::Patterns(const std::vector<std::string>& more) : calls_(known_calls()) {
  for (std::string_view pattern : more) {
    const Looser looser = pattern.starts_with('-') ? Looser::down : Looser::up;
    if (looser == Looser::down) pattern.remove_prefix(1);
    const std::size_t open = pattern.find('(');
    const std::string name(pattern.substr(0, open));
    const auto position = open != std::string_view::npos && pattern.ends_with(')')
                              ? parse_integer(pattern.substr(open + 1, pattern.size() - open - 2))
                              : std::nullopt;
    constexpr int most_arguments = 100;
    const bool call_fits = position && *position >= 1 && *position <= most_arguments;
    if (name.empty() || name.find_first_of(" \\[]=+|^$.") != std::string::npos ||
        (open != std::string_view::npos && !call_fits)) {
      fail(
          "'{}' is no pattern of a tolerance. Write a name or a glob (max_ulps, *_slack), "
          "with - in front where lower is looser, or a call with the place of its argument (CHECK_CLOSE(3)).",
          pattern);
    }
    if (position) {
      calls_.push_back({name, {name, static_cast<int>(*position), std::nullopt, looser, false, false, true}});
    } else {
      names_.emplace_back(lowercase(name), looser);
    }
  }
}

std::optional<Looser> looser_of_ordering(std::string_view function) {
  if (function.starts_with("assertLess") || function == "assert_array_less" ||
      glob_match("??????_L?", function))
    return Looser::up;
  if (function.starts_with("assertGreater") || glob_match("??????_G?", function)) return Looser::down;
  return std::nullopt;
}

std::optional<Looser> Patterns::of_name(std::string_view name) const {
  for (const auto& [glob, looser] : names_) {
    if (glob_match(glob, lowercase(name))) return looser;
  }
  const std::vector<std::string> words = words_in_name(name);
  for (const std::string& word : words) {
    if (const std::optional<Looser> looser = looser_of_word(word)) return looser;
  }
  const std::optional<Looser> figure = looser_of_figure(name);
  const bool is_limit =
      has_word(words, {"threshold", "thresh", "limit", "allowed", "bound", "required", "ratio", "rate"}) ||
      (figure == Looser::up ? contains(words, "max") : contains(words, "min"));
  const bool is_magnitude = contains(words, "abs") && !has_word(words, {"err", "error", "diff"});
  if (contains(words, "min") && contains(words, "cos")) return Looser::down;
  return is_limit && !is_magnitude ? figure : std::nullopt;
}

std::optional<Looser> Patterns::of_helpers_keyword(std::string_view name) const {
  if (const std::optional<Looser> looser = of_name(name)) return looser;
  if (const std::optional<Looser> looser = looser_of_figure(name)) return looser;
  constexpr std::string_view up[] = {"ratio",     "eps",    "epsilon", "delta", "margin", "rel",
                                     "threshold", "thresh", "thr",     "prec",  "slack"};
  return contains(up, lowercase(name)) ? std::optional(Looser::up) : std::nullopt;
}

std::vector<ToleranceArgument> Patterns::of_call(std::string_view function) const {
  std::vector<ToleranceArgument> arguments;
  for (const auto& [glob, argument] : calls_) {
    if (glob_match(glob, function)) arguments.push_back(argument);
  }
  return arguments;
}

}  // namespace opgate::tolerances
