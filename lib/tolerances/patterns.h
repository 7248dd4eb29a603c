// Which names and calls hold a tolerance.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opgate::tolerances {

/// Which way a value moves to let more through: `atol` up, and `decimal` down.
enum class Looser { up, down };

/// An argument of a known assertion.
struct ToleranceArgument {
  std::string name;
  int position = 0;  ///< from 1; 0 where it is given by name alone; -1 for the last
  std::optional<double> fallback;
  Looser looser = Looser::up;
  /// The assertion demands equality, and has the argument only to be compared with one that replaces it.
  bool exact = false;
  bool by_dtype = false;  ///< `fallback` is the tightest of several
  bool is_users = false;  ///< a pattern names it, so its keyword is not known
};

class Patterns {
 public:
  /// Beside the built-in ones: a glob on names (`max_ulps`), with `-` in front where lower is looser
  /// (`-min_psnr`), or a call with the place of its argument (`CHECK_CLOSE(3)`). Another form is an Error.
  explicit Patterns(const std::vector<std::string>& more);

  /// Which way a variable or keyword of this name loosens; nothing where it is no tolerance.
  [[nodiscard]] std::optional<Looser> of_name(std::string_view name) const;
  /// The same for a keyword or parameter of a function that compares, where `eps` and `ratio` are ones too.
  [[nodiscard]] std::optional<Looser> of_helpers_keyword(std::string_view name) const;
  /// The tolerances that an assertion takes; none where the function is not known.
  [[nodiscard]] std::vector<ToleranceArgument> of_call(std::string_view function) const;

 private:
  std::vector<std::pair<std::string, Looser>> names_;
  std::vector<std::pair<std::string, ToleranceArgument>> calls_;
};

/// Such as assert_close, check_ratio or verbose_allclose.
bool is_named_like_comparison(std::string_view function);
/// Also helpers that drive a test, such as _test_impl, run_case or validate.
bool is_named_like_check(std::string_view function);
/// Which way a bound on a figure of this name loosens: up for an error, down for a similarity.
std::optional<Looser> looser_of_figure(std::string_view name);
/// Which way the bound of such a call loosens: up for assertLess or EXPECT_LE, down for EXPECT_GT.
std::optional<Looser> looser_of_ordering(std::string_view function);

/// "kMaxAbsTol" and "max_abs_tol2" both give max, abs, tol.
std::vector<std::string> words_in_name(std::string_view name);

}  // namespace opgate::tolerances
