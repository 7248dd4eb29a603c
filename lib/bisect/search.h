// `git bisect`, in a repository of its own that borrows the user's objects: it leaves no trace in theirs, and
// does not mind a bisection of their own.
#pragma once

#include <array>

#include "support/git.h"

namespace opgate::bisect {

enum class Mark { good, bad, skip };
constexpr std::array<std::string_view, 3> names_of(Mark) {
  return {"good", "bad", "skip"};
}

class Search {
 public:
  /// `good` is an ancestor of `bad`.
  Search(const Git& origin, const std::string& good, const std::string& bad, bool first_parent);

  /// The commit to try; nothing once every suspect has been tried.
  [[nodiscard]] std::optional<std::string> next() const;
  void mark(const std::string& commit, Mark mark);
  /// The commits that may be the first bad one, the oldest first. The last is known to be bad.
  [[nodiscard]] std::vector<std::string> suspects() const;

 private:
  TemporaryFolder folder_;
  Git git_;
  bool first_parent_;
  std::vector<std::string> good_;
  std::string bad_;
  std::vector<std::string> skipped_;
};

}  // namespace opgate::bisect
